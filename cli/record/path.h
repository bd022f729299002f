/* Paths as messages show them. */
#ifndef LUGE_CLI_RECORD_PATH_H
#define LUGE_CLI_RECORD_PATH_H

#include "common/new_trace.h"

/* The end of an absolute path, if that leads to the same file from the current folder. */
const char *path_from_here(const char *path);

/* Says where a new trace goes, if it could not have the output's name. */
void path_remark_if_beside(const struct luge_new_trace *trace);

#endif
