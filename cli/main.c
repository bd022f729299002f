#include "cli/commands/commands.h"
#include "cli/core/message.h"
#include "cli/core/words.h"
#include "common/nearest.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

/* In the order of `luge --help`. */
static const struct command *const commands[] = {
	&cc_command,      &cxx_command,  &record_command, &snap_command,   &report_command,
	&slowest_command, &diff_command, &view_command,   &export_command, &push_command,
	&dump_command,    &list_command, &doctor_command, &cargo_command,  NULL,
};

static void print_overview(FILE *out)
{
	fputs("usage: luge COMMAND [ARGS]\n\n"
	      "Trace every function call of a program, and turn the trace into answers:\n\n"
	      "  luge cc -O2 app.c -o app && luge record -- ./app && luge report\n\n",
	      out);
	for (const struct command *const *command = commands; *command; command++)
		fprintf(out, "  %-9s%s\n", (*command)->name, (*command)->summary);
	fputs("\n'luge COMMAND --help' describes one command.\n", out);
}

static const struct command *find_command(const char *name)
{
	struct luge_nearest nearest = { .typed = name };

	for (const struct command *const *command = commands; *command; command++) {
		if (!strcmp(name, (*command)->name))
			return *command;
		luge_nearest_offer(&nearest, (*command)->name);
	}
	fail_usage("unknown command '%s'; did you mean '%s'?", name, nearest.best);
}

static int dispatch(char **words)
{
	if (!words[0]) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(words[0], "--version")) {
		puts("luge " LUGE_VERSION);
		return EXIT_DONE;
	}
	if (!strcmp(words[0], "--help") || !strcmp(words[0], "-h") || !strcmp(words[0], "help")) {
		if (words[1])
			command_print_help(find_command(words[1]));
		else
			print_overview(stdout);
		return EXIT_DONE;
	}

	struct args args = { .command = find_command(words[0]), .rest = words + 1 };

	return args.command->run(&args);
}

int main(int argc, char **argv)
{
	/* `cargo luge ARGS` runs `cargo-luge luge ARGS`. */
	if (argc > 1 && WORD_MATCHES(argv[0], "cargo-luge", "*/cargo-luge") &&
	    !strcmp(argv[1], "luge"))
		argv[1] = "cargo";

	const int status = dispatch(argv + (argc > 0));

	if ((fflush(stdout) || ferror(stdout)) && errno != EPIPE)
		fail("cannot write the output: %s", strerror(errno));
	return status;
}
