/* Tells the user of a program that has sleds, but that the runtime could not be loaded into. This
 * runs inside that program, on whichever C library it has. */
#ifndef LUGE_CLI_PRELOAD_NOTICE_H
#define LUGE_CLI_PRELOAD_NOTICE_H

/* `path` is the program's file. Keeps errno. */
void notice_untraced(const char *path, const char *cause);

#endif
