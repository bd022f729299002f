#include "reader/queries/empty.h"

#include "common/format.h"

#include <string.h>

/* Few is sleds in under one of this many functions. */
enum { FEW_SLEDS = 4 };

bool module_has_few_sleds(const struct trace_module *module)
{
	return (uint64_t)module->function_count * FEW_SLEDS < module->symbol_count;
}

static enum empty_reason why_nothing_recorded(const struct trace *trace)
{
	const char *options = trace->processes[0].options;

	if (trace->files->flags & LUGE_FILE_RING && strstr(options, "when=") &&
	    !trace->files->slow_calls)
		return EMPTY_NO_SLOW_CALL;
	for (size_t at = 0; at < trace->module_count; at++)
		if (module_has_few_sleds(&trace->modules[at]))
			return EMPTY_FEW_SLEDS;
	if (trace->warning_count)
		return EMPTY_SEE_WARNINGS;
	return strstr(options, "only=") || strstr(options, "skip=") ? EMPTY_PERHAPS_FILTERED
								    : EMPTY_NOTHING_RAN;
}

enum empty_reason trace_why_empty(const struct trace *trace)
{
	if (trace->lost)
		return EMPTY_ALL_LOST;
	if (!trace->process_count)
		return EMPTY_NO_RUNTIME;
	if (trace->function_count == FIRST_REAL_FUNCTION)
		return EMPTY_NO_SLEDS;
	return why_nothing_recorded(trace);
}
