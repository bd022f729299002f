#include "cli/input/empty.h"

#include "cli/core/message.h"
#include "reader/queries/empty.h"

#define NOTHING_RAN "no traced function ran while recording was on"

static void list_few_sleds(const struct trace *trace)
{
	for (size_t at = 0; at < trace->module_count; at++) {
		const struct trace_module *module = &trace->modules[at];

		if (module_has_few_sleds(module))
			remark("only %u of the %u functions in %s have sleds: build it with "
			       "'luge cc', or add -fxray-instruction-threshold=1",
			       module->function_count, module->symbol_count, module->name);
	}
}

void explain_empty(const struct input *input)
{
	switch (trace_why_empty(input->trace, &input->selection)) {
	case EMPTY_NOT_SELECTED:
		remark("no call matches the selectors; 'luge report' without them shows the "
		       "functions, threads and times that there are");
		break;
	case EMPTY_ALL_LOST:
		remark("the trace is empty, since no event could be stored");
		break;
	case EMPTY_NO_RUNTIME:
		remark("the trace is empty: the runtime never started. A static program must be "
		       "linked with 'luge cc'; 'luge doctor PROGRAM' says more");
		break;
	case EMPTY_NO_SLEDS:
		remark("the trace is empty: the program has no sleds. Build it with 'luge cc', or "
		       "with clang -fxray-instrument -fxray-instruction-threshold=1");
		break;
	case EMPTY_NO_SLOW_CALL:
		remark("no call was slow enough for 'when' to keep any history");
		break;
	case EMPTY_FEW_SLEDS:
		list_few_sleds(input->trace);
		break;
	case EMPTY_SEE_WARNINGS:
		break;
	case EMPTY_PERHAPS_FILTERED:
		remark(NOTHING_RAN "; check the 'only' and 'skip' filters");
		break;
	case EMPTY_NOTHING_RAN:
		remark(NOTHING_RAN);
		break;
	}
}
