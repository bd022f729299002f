#include "cli/input/empty.h"

#include "cli/core/message.h"
#include "cli/input/uncalled.h"
#include "reader/base/quantity.h"
#include "reader/queries/empty.h"

#include <string.h>

#define NO_MATCH "no call matches "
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

/* The program that was meant may be one that a shell started, and that never joined the trace. */
static void blame_lack_of_sleds(const struct trace *trace)
{
	const char *name = trace->process_count ? trace->processes[0].name : "the program";
	/* A server may have added to its name. */
	const char *file = trace->process_count ? name : "NAME";

	remark("the trace is empty: there are no sleds in %s, nor in any other program that loaded "
	       "the runtime. Build with 'luge cc', or on Linux name a stripped file with --module "
	       "%.*s. 'luge doctor PROGRAM' says if one cannot load it",
	       name, (int)strcspn(file, " :"), file);
}

/* Adds one selector after another, and names the first that leaves nothing. */
static void blame_selector(const struct input *input, struct survey whole)
{
	const struct selection *all = &input->selection;
	struct selection some = { .processes = all->processes };

	if (all->processes.count && !input_survey(input, &some).has_calls) {
		remark(NO_MATCH "--process: no process with such a pid or name made any; 'luge "
				"dump' lists the processes");
		return;
	}
	some.threads = all->threads;
	if (all->threads.count && !input_survey(input, &some).has_calls) {
		remark(NO_MATCH "--thread: no thread with such an id or name made any%s; 'luge "
				"report' lists the threads",
		       all->processes.count ? " in that process" : "");
		return;
	}
	some.functions = all->functions;

	const struct survey chosen = selection_narrows(&some) ? input_survey(input, &some) : whole;

	if (!chosen.has_calls) {
		remark(NO_MATCH "--function");
		for (size_t at = 0; at < all->functions.count; at++)
			explain_uncalled(input, all->functions.items[at]);
		return;
	}
	some.from_ns = all->from_ns;
	some.to_ns = all->to_ns;
	if (all->min_duration_ns && input_survey(input, &some).has_calls)
		remark(NO_MATCH "--min-duration: none took as long as %s",
		       show_duration(all->min_duration_ns).text);
	else
		remark(NO_MATCH "--from and --to: none ran in that window. The first began at %s "
				"and the last ended at %s",
		       show_duration(chosen.first_ns).text, show_duration(chosen.last_ns).text);
}

void explain_empty(const struct input *input)
{
	const struct survey whole = selection_narrows(&input->selection)
					    ? input_survey(input, &(struct selection){ 0 })
					    : (struct survey){ 0 };

	if (whole.has_calls) {
		blame_selector(input, whole);
		return;
	}
	switch (trace_why_empty(input->trace)) {
	case EMPTY_ALL_LOST:
		remark("the trace is empty, since no event could be stored");
		break;
	case EMPTY_NO_RUNTIME:
		remark("the trace is empty: the runtime never started. 'luge doctor PROGRAM' says "
		       "why");
		break;
	case EMPTY_NO_SLEDS:
		blame_lack_of_sleds(input->trace);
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
