#include "cli/compile/compiler.h"

#include "cli/core/memory.h"
#include "cli/core/program.h"
#include "common/path.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* It marks the linker's line among those that clang prints, and unlike -Wl it is not an input,
 * which would turn a bare `clang -v` into a link. */
#define LINK_MARKER "-L/luge/marks/the/link"

struct candidate {
	char *path;
	int release;
};

const char *compiler_variable(enum language language)
{
	return language == LANGUAGE_CXX ? "LUGE_CXX" : "LUGE_CC";
}

/* The number that follows `prefix` in `text`, or 0. */
static int number_after(const char *text, const char *prefix)
{
	const char *at = strstr(text, prefix);
	const long number = at ? strtol(at + strlen(prefix), NULL, 10) : 0;

	return number > 0 && number < 1000 ? (int)number : 0;
}

/* Looks for NAME-N. An earlier folder wins a tie. */
static void find_numbered(const char *folder, const char *name, struct candidate *best)
{
	DIR *listing = opendir(folder);
	const size_t size = strlen(name);

	if (!listing)
		return;
	for (const struct dirent *entry; (entry = readdir(listing));) {
		if (strncmp(entry->d_name, name, size) != 0)
			continue;

		const char *suffix = entry->d_name + size;
		const int release = number_after(suffix, "-");

		if (release <= best->release || suffix[1 + strspn(suffix + 1, "0123456789")])
			continue;

		char *path = format_text("%s/%s", folder, entry->d_name);

		if (program_is_runnable(path)) {
			free(best->path);
			*best = (struct candidate){ path, release };
		} else {
			free(path);
		}
	}
	closedir(listing);
}

/* Running clang for its version takes as long as compiling a small file, and the path of the real
 * file usually holds the number. */
static int release_of(char *path)
{
	char *text = realpath(path, NULL);
	int release = text ? number_after(strrchr(text, '/'), "/clang-") : 0;
	int status;

	if (text && !release)
		release = number_after(text, "/llvm-");
	if (!release) {
		free(text);
		text = program_capture((char *[]){ path, "-dumpversion", NULL }, CAPTURE_OUTPUT,
				       &status);
		release = text ? number_after(text, "") : 0;
	}
	free(text);
	return release;
}

static char *find_newest(const char *name)
{
	struct candidate best = { 0 };
	char *plain = program_find(name);

	for (char **folder = program_folders()->items; *folder; folder++)
		find_numbered(*folder, name, &best);

	const bool plain_wins = plain && (!best.path || release_of(plain) >= best.release);

	free(plain_wins ? best.path : plain);
	return plain_wins ? plain : best.path;
}

bool compiler_find(enum language language, struct words *command)
{
	const char *setting = getenv(compiler_variable(language));
	const size_t count = command->count;

	if (setting && program_is_runnable(setting))
		words_add(command, setting);
	else if (setting)
		words_split(command, format_text("%s", setting), " \t");
	if (command->count > count)
		return true;

	const char *newest = find_newest(language == LANGUAGE_CXX ? "clang++" : "clang");
	const char *found =
		newest ? newest : program_find(language == LANGUAGE_CXX ? "g++" : "gcc");

	if (found)
		words_add(command, found);
	return found;
}

/* A job is a line of words, each after a space. clang puts each in double quotes, with backslash
 * escapes, and gcc those that need it. Cuts them out in place and returns the rest of the text. */
static char *read_job(char *at, struct words *job)
{
	while (at[0] == ' ' && at[1] && !strchr(" \n(", at[1])) {
		const bool is_quoted = at[1] == '"';
		char *out = at;

		words_add(job, out);
		for (at += 1 + is_quoted; !strchr(is_quoted ? "\"" : " \n", *at); at++) {
			at += *at == '\\' && at[1];
			*out++ = *at;
		}
		*out = '\0';
		at += *at == '"';
	}
	return at;
}

static void read_heading(struct compiler_plan *plan, const char *line)
{
	const int version = number_after(line, "clang version ");

	if (!strncmp(line, "Target: ", 8))
		plan->target = line + 8;
	if (strstr(line, "argument to '") && strstr(line, "' is missing"))
		plan->lacks_value = true;
	if (!strncmp(line, "gcc version ", 12)) {
		plan->version = line;
		plan->is_gcc = true;
		plan->release = number_after(line, "gcc version ");
	} else if (version && !plan->version) {
		plan->version = line;
		/* Apple's numbers are one behind, in the releases where it matters here. */
		plan->release = version + !strncmp(line, "Apple ", 6);
	}
}

/* Sets a variable, or with NULL unsets it. Returns what it was, allocated. */
static char *exchange_variable(const char *name, const char *value)
{
	const char *setting = getenv(name);
	char *before = setting ? format_text("%s", setting) : NULL;

	if (value)
		setenv(name, value, 1);
	else
		unsetenv(name);
	return before;
}

/* gcc would translate its headings, and ccache would take the question for a compilation. */
static char *ask(char *const *question)
{
	char *locale = exchange_variable("LC_ALL", "C");
	char *caching = exchange_variable("CCACHE_DISABLE", "1");
	int status;
	char *text = program_capture(question, CAPTURE_OUTPUT_AND_ERRORS, &status);
	const int error = errno;

	free(exchange_variable("LC_ALL", locale));
	free(exchange_variable("CCACHE_DISABLE", caching));
	free(locale);
	free(caching);
	errno = error;
	return text;
}

/* If gcc is given a response file, it hides the marker in one of its own. */
static bool is_link(const struct compiler_plan *plan, const struct words *job)
{
	return words_contain(job, LINK_MARKER) ||
	       (plan->is_gcc && WORD_MATCHES(job->items[0], "*/collect2"));
}

bool compiler_plan(const struct words *compiler, char *const *arguments, struct compiler_plan *plan)
{
	struct words question = { 0 };
	size_t capacity = 0;

	words_add_list(&question, compiler->items);
	WORDS_ADD(&question, "-###", LINK_MARKER);
	words_add_list(&question, arguments);
	*plan = (struct compiler_plan){ .target = "" };
	plan->text = ask(question.items);
	for (char *rest = plan->text; rest;) {
		struct words job = { 0 };

		rest = read_job(rest, &job);
		read_heading(plan, strsep(&rest, "\n"));
		if (!job.count)
			continue;
		if (!plan->link.count && is_link(plan, &job))
			plan->link = job;
		plan->jobs = reserve(plan->jobs, &capacity, plan->job_count + 1, sizeof job);
		plan->jobs[plan->job_count++] = job;
	}
	free(question.items);
	return plan->text;
}

void compiler_plan_free(struct compiler_plan *plan)
{
	for (size_t i = 0; i < plan->job_count; i++)
		free(plan->jobs[i].items);
	free(plan->jobs);
	free(plan->text);
}

/* Asking clang takes as long as compiling a small file, so its name is believed. */
bool compiler_is_gcc(const struct words *compiler)
{
	struct compiler_plan plan;

	for (char **word = compiler->items; *word; word++)
		if (**word != '-' && strstr(base_name(*word), "clang"))
			return false;
	compiler_plan(compiler, NULL, &plan);
	compiler_plan_free(&plan);
	return plan.is_gcc;
}
