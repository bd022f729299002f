/* Why a trace holds no call. */
#ifndef LUGE_READER_QUERIES_EMPTY_H
#define LUGE_READER_QUERIES_EMPTY_H

#include "reader/index/trace.h"

enum empty_reason {
	EMPTY_ALL_LOST,
	EMPTY_NO_RUNTIME, /* no process joined the trace */
	EMPTY_NO_SLEDS,
	EMPTY_NO_SLOW_CALL,     /* nothing tripped `when` */
	EMPTY_FEW_SLEDS,        /* module_has_few_sleds() says where */
	EMPTY_SEE_WARNINGS,     /* the trace's own warnings are the best explanation */
	EMPTY_PERHAPS_FILTERED, /* nothing ran that `only` and `skip` had left */
	EMPTY_NOTHING_RAN,
};

/* The likeliest reason, for a caller that has found no call. */
enum empty_reason trace_why_empty(const struct trace *trace);

/* Whether the compiler's size threshold seems to have left most of its functions without sleds. */
bool module_has_few_sleds(const struct trace_module *module);

#endif
