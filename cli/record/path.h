/* Paths as messages show them. */
#ifndef LUGE_CLI_RECORD_PATH_H
#define LUGE_CLI_RECORD_PATH_H

/* The end of an absolute path, if that leads to the same file from the current folder. */
const char *path_from_here(const char *path);

#endif
