#include "cli/compile/gcc.h"

#include "cli/assemble/settings.h"
#include "cli/compile/link.h"
#include "cli/compile/xray_flags.h"
#include "cli/core/locate.h"
#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define ANY_JOB_HAS(plan, ...) any_job_has(plan, (const char *const[]){ __VA_ARGS__, NULL })

static bool any_job_has(const struct compiler_plan *plan, const char *const *globs)
{
	for (size_t i = 0; i < plan->job_count; i++)
		if (any_word_matches(plan->jobs[i].items, globs))
			return true;
	return false;
}

/* The assembler that gcc would run with the -B among these flags, allocated. */
static char *find_assembler(const struct words *compiler, const char *first_flag,
			    const struct words *flags)
{
	struct words question = { 0 };
	int status;

	words_add_list(&question, compiler->items);
	if (first_flag)
		words_add(&question, first_flag);
	words_add(&question, "-print-prog-name=as");
	for (size_t i = 0; i < flags->count; i++)
		if (!strncmp(flags->items[i], "-B", 2) || (i && !strcmp(flags->items[i - 1], "-B")))
			words_add(&question, flags->items[i]);

	char *path = program_capture(question.items, CAPTURE_OUTPUT, &status);

	if (!path || status || !*path)
		fail("%s does not say which assembler it runs", compiler->items[0]);
	path[strcspn(path, "\n")] = '\0';
	free(question.items);
	return path;
}

/* These go before the user's flags, so that the assembler in a -B folder of theirs is the real one.
 * A link needs them too, since that is where LTO makes the code. */
static void add_wrapper(const struct words *compiler, const struct words *flags,
			struct xray_flags xray, struct words *before)
{
	const char *folder_flag = format_text("-B%s/", locate_assembler_folder());
	char *real = find_assembler(compiler, NULL, flags);
	char *wrapper = find_assembler(compiler, folder_flag, flags);

	if (!strcmp(real, wrapper))
		fail("%s runs %s whatever %s says, so luge cannot add sleds; use a gcc that was "
		     "not "
		     "configured with --with-as, or clang",
		     compiler->items[0], real, folder_flag);
	setenv(REAL_ASSEMBLER_VARIABLE, real, 1);
	free(wrapper);
	free(real);
	words_add(before, folder_flag);
	words_add(before, "-dp");
	if (xray.threshold > 1)
		words_add(before, format_text("-Wa," THRESHOLD_ARGUMENT "%lu", xray.threshold));
	if (xray.threshold > 1 && xray.ignores_loops)
		words_add(before, "-Wa," IGNORE_LOOPS_ARGUMENT);
}

static void check_can_have_sleds(const struct compiler_plan *plan, const char *name)
{
	if (plan->release < OLDEST_GCC)
		fail("%s is older than gcc %d, which luge needs", name, OLDEST_GCC);
	if (!WORD_MATCHES(plan->target, "x86_64-*linux*", "aarch64-*linux*"))
		fail("with gcc, luge adds sleds only for Linux on x86_64 and arm64, and %s is for "
		     "%s",
		     name, plan->target);
	if (ANY_JOB_HAS(plan, "-fpatchable-function-entry=[1-9]*"))
		fail("a function cannot have both sleds and -fpatchable-function-entry; leave that "
		     "out, or add -fno-xray-instrument");
}

static void plan_additions(const struct words *compiler, const struct compiler_plan *plan,
			   const struct words *flags, struct xray_flags xray, struct words *before,
			   struct words *after)
{
	if (ANY_JOB_HAS(plan, "-m16", "-m32", "--32", "-mx32", "--x32", "-mabi=ilp32", "elf_i386",
			"elf32_x86_64")) {
		if (xray.wants_sleds)
			remark("adding no sleds and no runtime: luge has none for 32-bit code");
		return;
	}
	if (xray.wants_sleds) {
		check_can_have_sleds(plan, compiler->items[0]);
		add_wrapper(compiler, flags, xray, before);
	} else if (!plan->link.count && ANY_JOB_HAS(plan, "-flto", "-flto=*")) {
		/* Its code would be made in the link, with sleds like all the rest. */
		words_add(after, "-fno-lto");
	}
	if (plan->link.count)
		link_add_runtime(plan, before, after);
}

void gcc_complete_command(struct words *command, char *const *arguments)
{
	struct words flags = { 0 };
	struct words before = { 0 };
	struct words after = { 0 };
	const struct xray_flags xray = xray_flags_take(arguments, &flags);
	struct compiler_plan plan;

	if (!compiler_plan(command, flags.items, &plan))
		fail("cannot run %s: %s", command->items[0], strerror(errno));
	/* With nothing to run, gcc is being asked a question or has a complaint. */
	if (plan.job_count) {
		words_add(&before, "-idirafter");
		words_add(&before, locate_headers());
		plan_additions(command, &plan, &flags, xray, &before, &after);
	}
	words_add_list(command, before.items);
	words_add_list(command, flags.items);
	words_add_list(command, after.items);
	compiler_plan_free(&plan);
	free(before.items);
	free(flags.items);
	free(after.items);
}
