#include "cli/input/uncalled.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "common/nearest.h"
#include "common/options.h"
#include "reader/index/stream.h"
#include "reader/queries/uncalled.h"

#include <stdlib.h>
#include <string.h>

#define NO_CALL "no call of '%s' was recorded: "
#define NO_FUNCTION "no function matches '%s'"
#define INLINED                                                                                \
	"it was inlined, into %s for one, and counts as its caller's self time. To trace it, " \
	"mark it noinline"
#define PERHAPS_INLINED "it was inlined, which only a binary built with -g can tell"
#define SLEDLESS "it has no sleds in %s. Build it with 'luge cc', or see 'luge list'"

bool has_function(const struct trace *trace, const char *glob)
{
	for (uint32_t function = FIRST_REAL_FUNCTION; function < trace->function_count; function++)
		if (function_matches(trace, function, glob))
			return true;
	return false;
}

static struct uncalled *inspect(const struct input *input, const char *glob)
{
	struct read_error error;
	struct uncalled *uncalled = uncalled_inspect(input->walker, glob, input->binary, &error);

	if (!uncalled)
		fail_with_error(&error);
	return uncalled;
}

static void explain_unknown(const struct input *input, const char *glob)
{
	const struct trace *trace = input->trace;
	struct uncalled *uncalled = inspect(input, glob);
	struct luge_nearest nearest = { .typed = glob };

	for (uint32_t function = FIRST_REAL_FUNCTION; function < trace->function_count; function++)
		luge_nearest_offer(&nearest, function_name(trace, function));
	if (uncalled->sledless_in)
		remark(NO_FUNCTION " in the trace: " SLEDLESS, glob, uncalled->sledless_in);
	else if (uncalled->inlined_into)
		remark(NO_FUNCTION " in the trace: " INLINED, glob, uncalled->inlined_into);
	else if (nearest.best)
		remark(NO_FUNCTION "; did you mean '%s'?%s", glob, nearest.best,
		       uncalled->lacks_dwarf ? " Or " PERHAPS_INLINED : "");
	else
		remark(NO_FUNCTION, glob);
	uncalled_free(uncalled);
}

/* As in the runtime, `skip` wins over `only` and `capture`, and `when` over all. */
static bool is_traced(const struct trace *trace, uint32_t function,
		      const struct luge_options *options)
{
	bool matched[LUGE_OPTION_COUNT] = { 0 };

	for (uint32_t at = 0; at < options->pattern_count; at++)
		matched[options->patterns[at].option] |= function_matches(
			trace, function, options->pool + options->patterns[at].glob);
	return matched[LUGE_OPTION_WHEN] ||
	       (!matched[LUGE_OPTION_SKIP] &&
		(matched[LUGE_OPTION_ONLY] || matched[LUGE_OPTION_CAPTURE] ||
		 trace->modules[trace->functions[function].module].is_libc ||
		 !luge_options_count(options, LUGE_OPTION_ONLY)));
}

static bool is_filtered_out(const struct trace *trace, const char *glob)
{
	struct luge_options *options = allocate(1, sizeof *options);
	char problem[LUGE_PROBLEM_SIZE];
	bool is_any_traced = !trace->process_count;

	for (size_t at = 0; at < trace->process_count && !is_any_traced; at++) {
		if (at && !strcmp(trace->processes[at].options, trace->processes[at - 1].options))
			continue;
		luge_options_init(options);
		luge_options_parse(options, trace->processes[at].options, problem);
		for (uint32_t function = FIRST_REAL_FUNCTION;
		     function < trace->function_count && !is_any_traced; function++)
			is_any_traced = function_matches(trace, function, glob) &&
					is_traced(trace, function, options);
	}
	free(options);
	return !is_any_traced;
}

/* Why calls that were made can be missing from the trace, or NULL. */
static const char *why_incomplete(const struct trace *trace)
{
	for (size_t at = 0; at < trace->thread_count; at++)
		if (stream_lacks_blocks(trace->threads[at].stream))
			return "it ran only in history that was overwritten or lost";
	for (size_t at = 0; at < trace->file_count; at++) {
		if (trace->files[at].lost)
			return "its events were lost";
		if (trace->files[at].is_llvm_log && !trace->has_llvm_profile)
			return "its calls were shorter than func_duration_threshold_us";
	}
	return NULL;
}

static void explain_unrecorded(const struct input *input, const char *glob)
{
	struct uncalled *uncalled = inspect(input, glob);
	const char *incomplete = why_incomplete(input->trace);

	if (uncalled->inlined_into)
		remark(NO_CALL INLINED, glob, uncalled->inlined_into);
	else
		remark(NO_CALL "it did not run while it was traced%s%s%s", glob,
		       incomplete ? ", or " : "", incomplete ? incomplete : "",
		       uncalled->lacks_dwarf ? ", or " PERHAPS_INLINED : "");
	uncalled_free(uncalled);
}

void explain_uncalled(const struct input *input, const char *glob)
{
	const struct selection calls = { .functions = { &glob, 1 } };

	if (!has_function(input->trace, glob))
		explain_unknown(input, glob);
	else if (selection_narrows(&input->selection) && input_survey(input, &calls).has_calls)
		remark("'%s' was called, but the selectors leave out every call of it", glob);
	else if (is_filtered_out(input->trace, glob))
		remark(NO_CALL "the recording's 'only' or 'skip' left it out", glob);
	else
		explain_unrecorded(input, glob);
}
