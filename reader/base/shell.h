/* Commands as people would type them. */
#ifndef LUGE_READER_BASE_SHELL_H
#define LUGE_READER_BASE_SHELL_H

#include "reader/base/pool.h"

/* The words with spaces between them, quoted where a shell needs that. */
char *join_for_shell(struct pool *pool, const char *const *words, size_t count);

#endif
