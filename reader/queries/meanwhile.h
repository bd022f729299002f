/* What other threads did during slow calls. */
#ifndef LUGE_READER_QUERIES_MEANWHILE_H
#define LUGE_READER_QUERIES_MEANWHILE_H

#include "reader/queries/slow_call.h"

/* For a task of walker_run(). Fills in `others` of calls whose times are known. */
void meanwhile_find(struct walker *walker, struct slow_call *calls, size_t count);

#endif
