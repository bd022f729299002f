/* luge cargo: builds a project with sleds, and records cargo as it runs the result. */
#include "cli/cargo/wrapper.h"
#include "cli/commands/commands.h"
#include "cli/core/locate.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/program.h"
#include "cli/record/record.h"

#include <stdlib.h>
#include <string.h>

/* For the build script of the luge crate. */
static void offer_runtime(void)
{
	char *folder = format_text("%s", locate_library("libluge.a"));

	*strrchr(folder, '/') = '\0';
	setenv("LUGE_LIB_DIR", folder, 0);
	free(folder);
}

/* cargo does not notice that a wrapper changes its output, so the two builds must not share a
 * folder, even one that the user names. */
static void prepare(const struct cargo_project *project, const char *action, struct words *command)
{
	char *folder = format_text("%s/luge", project->target_folder);

	wrapper_install(project, folder);
	offer_runtime();
	if (project->build_folder) {
		char *own = format_text("%s/luge", project->build_folder);

		setenv("CARGO_BUILD_BUILD_DIR", own, 1);
		free(own);
	}
	WORDS_ADD(command, (char *)project->cargo, (char *)action, "--target-dir", folder);
	if (!project->names_target)
		WORDS_ADD(command, "--target", (char *)project->host);
	words_add_list(command, project->arguments.items);
}

/* Reads luge's own flags, and a toolchain such as +nightly, up to cargo's subcommand. */
static const char *read_action(struct args *args, struct luge_options *options,
			       struct words *captures, bool *has_options)
{
	const char *value;

	for (int id; (id = args_next(args, &value));) {
		if (record_take_flag(options, captures, id, value))
			*has_options = true;
		else if (*value == '+')
			setenv("RUSTUP_TOOLCHAIN", value + 1, 1);
		else if (WORD_MATCHES(value, "run", "test", "bench", "build", "[rtb]"))
			return value;
		else
			fail_usage("luge cargo takes run, test, bench or build, not '%s'", value);
	}
	fail_usage("say what cargo is to do, as in 'luge cargo run'");
}

static int run_cargo(struct args *args)
{
	static struct luge_options options;
	static struct words captures;
	struct cargo_project project;
	struct words command = { 0 };
	bool has_options = false;

	luge_options_init(&options);

	const char *action = read_action(args, &options, &captures, &has_options);
	const bool only_builds = WORD_MATCHES(action, "build", "b");

	if (only_builds && has_options)
		fail_usage("'luge cargo build' records nothing, so it takes no options of its own");
	for (size_t at = 0; at < captures.count; at++) {
		char problem[LUGE_PROBLEM_SIZE];

		if (!luge_options_set(&options, LUGE_OPTION_CAPTURE, captures.items[at], problem))
			fail_usage("%s. Or use 'luge cargo build', and then 'luge record'",
				   problem);
	}
	record_finish_flags(&options);
	if (*args->rest && WORD_MATCHES(*args->rest, "--help", "-h")) {
		command_print_help(args->command);
		return EXIT_DONE;
	}

	const int status = cargo_project_read(&project, args->rest);

	if (status)
		return status;
	prepare(&project, action, &command);
	if (only_builds)
		program_become(command.items);
	return record_run_builder(&options, command.items);
}

const struct command cargo_command = {
	.name = "cargo",
	.usage = "[OPTIONS] run|test|bench [ARGS]\nbuild [ARGS]",
	.summary = "Build a cargo project with sleds, and record it",
	.details =
		"Also spelt 'cargo luge'. ARGS go to cargo, and OPTIONS are those of 'luge "
		"record'.\n"
		"The build has a folder of its own, target/luge, and keeps the project's "
		"rustflags.\n"
		"Build scripts and macros are not traced. All programs that cargo runs go in the\n"
		"one file, and cargo's exit status is ours.",
	.flags = { record_flags },
	.run = run_cargo,
};
