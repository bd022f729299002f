#include "cli/compile/clang.h"

#include "cli/compile/kcfi.h"
#include "cli/compile/link.h"
#include "cli/core/locate.h"
#include "cli/core/message.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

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
	struct compiler_plan plan;

	if (!compiler_plan(compiler, arguments, &plan))
		fail("cannot run %s: %s", compiler->items[0], strerror(errno));
	if (plan.link.count && !plan.lacks_value) {
		words_add(after, plan.release < 17 ? "-fnoxray-link-deps" : "-fno-xray-link-deps");
		link_add_runtime(&plan, before, after);
	}
	compiler_plan_free(&plan);
}

void clang_complete_command(struct words *command, char *const *arguments)
{
	struct words flags = { 0 };
	struct words before = { 0 };
	struct words after = { 0 };
	char *const *files = arguments;

	/* After "--" every word is a file, so no flag can be added there. */
	for (; *files && strcmp(*files, "--") != 0; files++)
		words_add(&flags, *files);

	/* These come first, so that the user's own flags override them. */
	WORDS_ADD(&before, "-fxray-instrument", "-fxray-instruction-threshold=1");
	words_add(&before, "-idirafter");
	words_add(&before, locate_headers());
	if (!surely_links_nothing(&flags))
		plan_link(command, arguments, &before, &after);
	add_quietly(command, &before);
	kcfi_avoid_tail_calls(command, arguments, &after);
	words_add_list(command, flags.items);
	add_quietly(command, &after);
	words_add_list(command, files);
	free(before.items);
	free(flags.items);
	free(after.items);
}
