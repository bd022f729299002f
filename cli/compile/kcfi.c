#include "cli/compile/kcfi.h"

#include "cli/compile/compiler.h"
#include "cli/core/message.h"
#include "cli/core/program.h"

#include <stdlib.h>
#include <string.h>

/* Saves most compilations from running clang to ask. A file of flags may hold anything. */
static bool may_ask_for_kcfi(char *const *words)
{
	return ANY_WORD_MATCHES(words, "-fsanitize=*kcfi*", "@*", "--config*");
}

static bool is_code_action(const char *word)
{
	return WORD_MATCHES(word, "-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc");
}

/* No flag stops a musttail call. Any that the preprocessor leaves is taken to be indirect. */
static void refuse_musttail(const struct words *job)
{
	const char *source = job->items[job->count - 1];
	struct words command = { 0 };
	int status;

	for (size_t i = 0; i < job->count; i++)
		if (!is_code_action(job->items[i]))
			words_add(&command, job->items[i]);
	if (command.count < job->count) {
		WORDS_ADD(&command, "-E", "-P", "-w", "-o", "-");

		char *text = program_capture(command.items, CAPTURE_OUTPUT_AND_ERRORS, &status);

		if (text && !status && strstr(text, "musttail"))
			fail("%s has a musttail call, which clang miscompiles when it has both a "
			     "sled and -fsanitize=kcfi: give this file -fno-xray-instrument or "
			     "-fno-sanitize=kcfi",
			     source);
		free(text);
	}
	free(command.items);
}

void kcfi_avoid_tail_calls(const struct words *command, char *const *arguments, struct words *after)
{
	struct compiler_plan plan;
	bool is_at_risk = false;

	if ((!may_ask_for_kcfi(command->items) && !may_ask_for_kcfi(arguments)) ||
	    !compiler_plan(command, arguments, &plan))
		return;
	for (size_t i = 0; i < plan.job_count && !plan.lacks_value; i++) {
		const struct words *job = &plan.jobs[i];

		if (WORD_MATCHES(plan.target, "x86_64*") && words_contain(job, "-cc1") &&
		    words_contain(job, "-fxray-instrument") &&
		    ANY_WORD_MATCHES(job->items, "-fsanitize=*kcfi*")) {
			refuse_musttail(job);
			is_at_risk = true;
		}
	}
	if (is_at_risk)
		words_add(after, "-fno-optimize-sibling-calls");
	compiler_plan_free(&plan);
}
