/* Which functions the budget had switched off during slow calls: any of them may be the cause. */
#ifndef LUGE_READER_QUERIES_THROTTLED_H
#define LUGE_READER_QUERIES_THROTTLED_H

#include "reader/queries/slow_call.h"

/* For a task of walker_run(). Fills in `throttled` of calls whose times are known. */
void throttled_find(struct walker *walker, struct slow_call *calls, size_t count);

#endif
