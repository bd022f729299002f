#include "cli/record/record.h"

#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/record/capture.h"
#include "cli/record/remote.h"
#include "common/units.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { FLAG_PID = 1, FLAG_FOR, FLAG_BINARY, FLAG_MODULE };

static const struct flag flags[] = {
	{ FLAG_PID, "pid", 'p', "PID", "trace this running process", false },
	{ FLAG_FOR, "for", 0, "TIME", "with -p: for this long, or else until Ctrl-C", false },
	{ FLAG_MODULE, "module", 0, "GLOB",
	  "also trace these files, though they lack sleds; repeatable", false },
	{ FLAG_BINARY, "binary", 0, "FILE", "with --capture: look for names here too; repeatable",
	  false },
	{ 0 },
};

static int run(struct args *args)
{
	static struct luge_options options;
	static struct words captures;
	static struct words binaries;
	uint64_t duration_ns = 0;
	char **command = NULL;
	const char *value;
	pid_t pid = 0;

	luge_options_init(&options);
	for (int id; !command && (id = args_next(args, &value)) != ARG_END;) {
		if (id == ARG_OPERAND)
			command = args->rest - 1;
		else if (id == FLAG_PID)
			pid = remote_parse_pid(value);
		else if (id == FLAG_BINARY && access(value, R_OK))
			fail("cannot read %s: %s", value, strerror(errno));
		else if (id == FLAG_BINARY)
			words_add(&binaries, (char *)value);
		else if (id == FLAG_MODULE)
			record_take_module(&options, value);
		else if (id != FLAG_FOR)
			record_take_flag(&options, &captures, id, value);
		else if (!luge_parse_time(value, &duration_ns) || !duration_ns)
			fail_usage("bad value '%s' for --for: expected a time such as 500ms or 2s",
				   value);
	}
	capture_prepare(&options, &captures, &binaries, command ? *command : NULL, pid);
	record_finish_flags(&options);
	if (pid && command)
		fail_usage("give either a command or -p PID, not both");
	if (pid) {
		remote_record(pid, &options, duration_ns);
		return EXIT_DONE;
	}
	if (!command)
		fail_usage("nothing to record: give a command, as in 'luge record -- ./app'");
	if (duration_ns)
		fail_usage("--for goes with -p PID");
	return record_run(&options, command);
}

const struct command record_command = {
	.name = "record",
	.usage = "[OPTIONS] -- COMMAND [ARGS]\n[OPTIONS] -p PID [--for TIME]",
	.summary = "Run a command traced, or trace a running process",
	.details =
		"The runtime is preloaded. On Linux a program needs no sleds ('luge cc' adds "
		"them)\n"
		"if it has its symbol table; name stripped ones and libraries with --module.\n"
		"\n"
		"The command keeps its input, output and signals, and its exit status is ours\n"
		"(128+N after signal N). All that it forks, execs and loads goes in the one file.\n"
		"An earlier trace is kept as FILE.old, or as FILE.died-N if its run died. While\n"
		"another run writes to FILE, this one goes to FILE.run-N.\n"
		"\n"
		"With -p, a process that has the option control is asked. On Linux any other is\n"
		"attached to, which takes the rights of a debugger, and is given the runtime.",
	.flags = { record_flags, flags },
	.run = run,
};
