#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/record/remote.h"

enum { FLAG_OUTPUT = 1 };

static const struct flag flags[] = {
	{ FLAG_OUTPUT, "output", 'o', "FILE", "where to save it (" LUGE_DEFAULT_OUTPUT ")", false },
	{ 0 },
};

static int run(struct args *args)
{
	const char *output = LUGE_DEFAULT_OUTPUT;
	const char *value;
	pid_t pid = 0;

	for (int id; (id = args_next(args, &value)) != ARG_END;) {
		if (id == FLAG_OUTPUT)
			output = value;
		else if (pid)
			fail_usage("snap takes one process id");
		else
			pid = remote_parse_pid(value);
	}
	if (!pid)
		fail_usage("which process? Give its id: luge snap PID");
	remote_snapshot(pid, output);
	return EXIT_DONE;
}

const struct command snap_command = {
	.name = "snap",
	.usage = "PID [-o FILE]",
	.summary = "Save the flight recorder of a running process",
	.details = "The process needs the options ring and control, and runs on undisturbed.",
	.flags = { flags },
	.run = run,
};
