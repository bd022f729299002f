#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/core/output.h"
#include "cli/export/destination.h"
#include "cli/input/flags.h"
#include "cli/view/browser.h"
#include "cli/view/page.h"

#include <unistd.h>

enum { FLAG_OUTPUT = 1, FLAG_ALLOC, FLAG_NO_OPEN };

static const struct flag flags[] = {
	{ FLAG_OUTPUT, "output", 'o', "PAGE", "the file to write; default: luge.html", false },
	{ FLAG_ALLOC, "alloc", 0, NULL, "start with the flame graph of bytes allocated", false },
	{ FLAG_NO_OPEN, "no-open", 0, NULL, "do not open the page in a browser", false },
	{ 0 },
};

static int run(struct args *args)
{
	struct input input = { 0 };
	const char *value, *path = "luge.html";
	enum weight weight = WEIGHT_TIME;
	bool opens = isatty(STDOUT_FILENO);

	for (int id; (id = args_next(args, &value));) {
		if (id == FLAG_OUTPUT)
			path = value;
		else if (id == FLAG_ALLOC)
			weight = WEIGHT_ALLOCATED_BYTES;
		else if (id == FLAG_NO_OPEN)
			opens = false;
		else
			input_take_flag(&input, id, value);
	}

	const struct trace *trace = input_open(&input);

	if (weight != WEIGHT_TIME)
		require_allocations(trace);

	FILE *out = destination_open(trace, path);
	const bool is_file = out != stdout;

	if (!page_write(out, &input, weight))
		fail_empty(&input);
	output_finish(out);
	input_close(&input);
	if (is_file)
		remark("wrote %s%s", path, opens && browser_open(path) ? "; opening it" : "");
	return EXIT_DONE;
}

const struct command view_command = {
	.name = "view",
	.usage = "[-o PAGE] [OPTIONS] [FILE...]",
	.summary = "Make a web page of a trace: timeline, flame graph and table",
	.details =
		"The page is one file of under 20 MB that needs no network. It is opened in\n"
		"$BROWSER or the desktop's browser if there is one and the output is a terminal.",
	.flags = { flags, input_flags },
	.run = run,
};
