#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/core/terminal.h"
#include "cli/input/empty.h"
#include "cli/input/flags.h"
#include "cli/input/uncalled.h"
#include "cli/report/request.h"
#include "cli/report/slow.h"

enum { JSON = 1, LIMIT };
enum { CALLS = 5 };

static const struct flag flags[] = {
	{ .id = LIMIT,
	  .name = "limit",
	  .letter = 'n',
	  .value = "N",
	  .help = "this many calls; default 5, 0 for all" },
	{ .id = JSON, .name = "json", .help = "for programs: whole trees, times in nanoseconds" },
	{ 0 },
};

static int run(struct args *args)
{
	struct input input = { 0 };
	const char *glob = NULL;
	const char *value;
	size_t limit = CALLS;
	bool is_json = false;

	for (int id; (id = args_next(args, &value));) {
		if (id == ARG_OPERAND && !glob)
			glob = value;
		else if (id == LIMIT)
			limit = request_limit(value);
		else if (!input_take_flag(&input, id, value))
			is_json = true;
	}
	if (!glob)
		fail_usage("name a function: luge slowest FUNC [FILE]");

	const struct trace *trace = input_open(&input);

	input_require_events(&input, "luge slowest");
	request_function(&input, glob);

	struct slow_calls *slow =
		input_check(&input, slow_calls_find(input.walker, glob, limit, &input.error));

	progress_clear();
	if (!trace->thread_count && !slow->count)
		explain_empty(&input);
	else if (!slow->count)
		explain_uncalled(&input, glob);
	if (is_json)
		slow_print_json(trace, slow);
	else
		slow_print_text(trace, slow, glob);
	slow_calls_free(slow);
	input_close(&input);
	return EXIT_DONE;
}

const struct command slowest_command = {
	.name = "slowest",
	.usage = "[OPTIONS] FUNC [FILE...]",
	.summary = "Show the slowest calls of a function, each with what it called",
	.details = "FUNC is a glob on demangled names. Repeated callees are folded into one row.",
	.flags = { flags, EVENT_INPUT_FLAGS },
	.run = run,
};
