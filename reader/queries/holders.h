/* Who had the locks that slow calls waited for, and what those threads were in. */
#ifndef LUGE_READER_QUERIES_HOLDERS_H
#define LUGE_READER_QUERIES_HOLDERS_H

#include "reader/queries/slow_call.h"

/* For a task of walker_run(). Fills in `lock_waits` of calls whose trees are finished. */
void holders_find(struct walker *walker, struct slow_call *calls, size_t count);

#endif
