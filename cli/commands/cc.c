/* luge cc and luge c++: clang or gcc, with sleds and the runtime. */
#include "cli/commands/commands.h"
#include "cli/compile/clang.h"
#include "cli/compile/compiler.h"
#include "cli/compile/gcc.h"
#include "cli/core/message.h"
#include "cli/core/program.h"

#include <stdlib.h>
#include <string.h>

/* Set for the compiler, to catch one that is a wrapper around luge itself. */
#define NESTING_VARIABLE "LUGE_RUNS_CLANG"

static int compile(enum language language, struct args *args)
{
	struct words command = { 0 };
	char **files = args->rest;

	if (!*files)
		fail_usage("no input files; see 'luge %s --help'", args->command->name);
	if (!files[1] && (!strcmp(*files, "--help") || !strcmp(*files, "-h"))) {
		command_print_help(args->command);
		return EXIT_DONE;
	}
	if (getenv(NESTING_VARIABLE))
		fail("the compiler that luge runs leads back to luge; set %s to a real clang or "
		     "gcc",
		     compiler_variable(language));
	setenv(NESTING_VARIABLE, "1", 1);
	if (!compiler_find(language, &command))
		fail("no clang or gcc is on PATH; install one, or name it in %s",
		     compiler_variable(language));

	if (compiler_is_gcc(&command))
		gcc_complete_command(&command, args->rest);
	else
		clang_complete_command(&command, args->rest);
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

#define DETAILS(defaults, variable, make_variable)                                         \
	"Runs a compiler with ARGS: the clang or gcc in $" variable                        \
	", or else the newest\n" defaults ". Every function gets sleds, unless ARGS has\n" \
	"-fxray-instruction-threshold=N. What it links gets luge's runtime and never\n"    \
	"LLVM's, and <luge.h> is found.\n\n"                                               \
	"For make, CMake, meson or configure, set " make_variable "."

const struct command cc_command = {
	.name = "cc",
	.usage = "ARGS",
	.summary = "Compile and link C for tracing",
	.details = DETAILS("clang on PATH, or else gcc", "LUGE_CC", "CC=\"luge cc\""),
	.run = run_cc,
};

const struct command cxx_command = {
	.name = "c++",
	.usage = "ARGS",
	.summary = "Compile and link C++ for tracing",
	.details = DETAILS("clang++ on PATH, or else g++", "LUGE_CXX", "CXX=\"luge c++\""),
	.run = run_cxx,
};
