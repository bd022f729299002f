/* luge cc and luge c++: clang, with sleds and the runtime. */
#include "cli/commands/commands.h"
#include "cli/compile/kcfi.h"
#include "cli/compile/link.h"
#include "cli/core/locate.h"
#include "cli/core/message.h"
#include "cli/core/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* Set for the compiler, to catch one that is a wrapper around luge itself. */
#define NESTING_VARIABLE "LUGE_RUNS_CLANG"

/* clang is not to warn of these where it has no use for them, as on assembly or in a link. */
static void add_quietly(struct words *command, const struct words *flags)
{
	if (!flags->count)
		return;
	words_add(command, "--start-no-unused-arguments");
	words_add_list(command, flags->items);
	words_add(command, "--end-no-unused-arguments");
}

/* Saves most compilations from running clang to ask whether they link. A flag after -Xlinker is not
 * clang's. */
static bool surely_links_nothing(const struct words *flags)
{
	for (size_t i = 0; i < flags->count; i++) {
		const char *flag = flags->items[i];

		if (!strncmp(flag, "-X", 2))
			i++;
		else if (!strcmp(flag, "-c") || !strcmp(flag, "-S") || !strcmp(flag, "-E"))
			return true;
	}
	return false;
}

static void plan_link(const struct words *compiler, char *const *arguments, struct words *before,
		      struct words *after)
{
	struct clang_plan plan;

	if (!clang_plan(compiler, arguments, &plan))
		fail("cannot run %s: %s", compiler->items[0], strerror(errno));
	if (plan.link.count && !plan.lacks_value)
		link_add_runtime(&plan, before, after);
}

static int compile(enum language language, struct args *args)
{
	struct words command = { 0 };
	struct words flags = { 0 };
	struct words before = { 0 };
	struct words after = { 0 };
	char **files = args->rest;

	if (!*files)
		fail_usage("no input files; see 'luge %s --help'", args->command->name);
	if (!files[1] && (!strcmp(*files, "--help") || !strcmp(*files, "-h"))) {
		command_print_help(args->command);
		return EXIT_DONE;
	}
	if (getenv(NESTING_VARIABLE))
		fail("the compiler that luge runs leads back to luge; set %s to a real clang",
		     clang_variable(language));
	setenv(NESTING_VARIABLE, "1", 1);
	if (!clang_find(language, &command))
		fail("no clang is on PATH; install one, 14 or later, or name it in %s",
		     clang_variable(language));

	/* After "--" every word is a file, so no flag can be added there. */
	for (; *files && strcmp(*files, "--") != 0; files++)
		words_add(&flags, *files);

	/* These come first, so that the user's own flags override them. */
	WORDS_ADD(&before, "-fxray-instrument", "-fxray-instruction-threshold=1");
	words_add(&before, "-idirafter");
	words_add(&before, locate_headers());
	if (!surely_links_nothing(&flags))
		plan_link(&command, args->rest, &before, &after);
	add_quietly(&command, &before);
	kcfi_avoid_tail_calls(&command, args->rest, &after);
	words_add_list(&command, flags.items);
	add_quietly(&command, &after);
	words_add_list(&command, files);
	program_become(command.items);
}

static int run_cc(struct args *args)
{
	return compile(LANGUAGE_C, args);
}

static int run_cxx(struct args *args)
{
	return compile(LANGUAGE_CXX, args);
}

#define DETAILS(program, variable, make_variable)                                             \
	"Runs " program " with ARGS: the one in $" variable                                   \
	", or else the newest on PATH. Every\n"                                               \
	"function gets sleds, unless ARGS has -fxray-instruction-threshold=N. What it links " \
	"gets\n"                                                                              \
	"luge's runtime and never LLVM's, and <luge.h> is found.\n\n"                         \
	"For make, CMake, meson or configure, set " make_variable "."

const struct command cc_command = {
	.name = "cc",
	.usage = "ARGS",
	.summary = "Compile and link C for tracing",
	.details = DETAILS("clang", "LUGE_CC", "CC=\"luge cc\""),
	.run = run_cc,
};

const struct command cxx_command = {
	.name = "c++",
	.usage = "ARGS",
	.summary = "Compile and link C++ for tracing",
	.details = DETAILS("clang++", "LUGE_CXX", "CXX=\"luge c++\""),
	.run = run_cxx,
};
