#include "cli/cargo/project.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/program.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* The flags that bear on the questions put to cargo. */
struct context {
	struct words settings; /* each --config */
	struct words manifest;
};

/* If `**word` is the flag `name`, returns its value and leaves `*word` at the flag's last word. */
static const char *take_flag(char ***word, const char *name)
{
	const size_t size = strlen(name);

	if (strncmp(**word, name, size) != 0)
		return NULL;
	if ((**word)[size] == '=')
		return **word + size + 1;
	return !(**word)[size] && (*word)[1] ? *++*word : NULL;
}

static void read_flags(struct cargo_project *project, struct context *context, char **word)
{
	for (; *word && strcmp(*word, "--") != 0; word++) {
		char **first = word;
		const char *value;

		if ((value = take_flag(&word, "--target-dir"))) {
			project->target_folder = value;
			continue;
		}
		if ((value = take_flag(&word, "--config")))
			WORDS_ADD(&context->settings, "--config", (char *)value);
		else if ((value = take_flag(&word, "--manifest-path")))
			WORDS_ADD(&context->manifest, "--manifest-path", (char *)value);
		else if (take_flag(&word, "--target"))
			project->names_target = true;
		while (first <= word)
			words_add(&project->arguments, *first++);
	}
	words_add_list(&project->arguments, word);
}

static char *ask(struct words *question, enum program_capture what, int *status)
{
	char *answer = program_capture(question->items, what, status);

	if (!answer)
		fail("cannot run %s: %s", question->items[0], strerror(errno));
	free(question->items);
	return answer;
}

/* What follows `label` in `text` up to one of `ends`, where a backslash stands for the character
 * after it; or NULL. */
static char *text_after(const char *text, const char *label, const char *ends)
{
	const char *at = strstr(text, label);

	if (!at)
		return NULL;

	char *value = format_text("%s", at + strlen(label));
	char *out = value;

	for (at = value; !strchr(ends, *at); at++) {
		at += *at == '\\' && at[1];
		*out++ = *at;
	}
	*out = '\0';
	return value;
}

static int read_toolchain(struct cargo_project *project)
{
	struct words question = { 0 };
	int status;

	WORDS_ADD(&question, (char *)project->cargo, "-vV");

	char *answer = ask(&question, CAPTURE_OUTPUT, &status);
	char *release = text_after(answer, "\nrelease: ", "\n");

	project->host = text_after(answer, "\nhost: ", "\n");
	project->is_nightly = release && WORD_MATCHES(release, "*-nightly", "*-dev");
	if (!status && !project->host)
		fail("'%s -vV' does not name its host", project->cargo);
	free(release);
	free(answer);
	return status;
}

static int read_folders(struct cargo_project *project, const struct context *context)
{
	struct words question = { 0 };
	int status;

	WORDS_ADD(&question, (char *)project->cargo, "metadata", "--no-deps", "--format-version=1",
		  "--quiet");
	words_add_list(&question, context->settings.items);
	words_add_list(&question, context->manifest.items);

	char *answer = ask(&question, CAPTURE_OUTPUT, &status);
	/* Packages come before this key, and their own metadata may hold any other. */
	const char *rest = strstr(answer, "\"resolve\":null,");
	const char *target = rest ? text_after(rest, "\"target_directory\":\"", "\"") : NULL;
	const char *build = rest ? text_after(rest, "\"build_directory\":\"", "\"") : NULL;

	if (!status && !target)
		fail("'%s metadata' does not name a target folder", project->cargo);
	if (target && build && strcmp(build, target) != 0)
		project->build_folder = build;
	if (!project->target_folder)
		project->target_folder = target;
	free(answer);
	return status;
}

/* Returns `KEY = VALUE # ORIGIN`, or NULL if it is not set. Only cargo knows all the files that it
 * reads, and its way of telling is not stable yet. */
static char *read_setting(const struct cargo_project *project, const struct context *context,
			  char *key)
{
	struct words question = { 0 };
	int status;

	WORDS_ADD(&question, "env", "RUSTC_BOOTSTRAP=1", (char *)project->cargo,
		  "-Zunstable-options", "config", "get", "--show-origin", key);
	words_add_list(&question, context->settings.items);

	char *answer = ask(&question, CAPTURE_OUTPUT_AND_ERRORS, &status);

	if (!status)
		return answer;
	free(answer);
	return NULL;
}

/* A relative path in FOLDER/.cargo/config.toml starts from FOLDER. */
static char *configured_wrapper(const char *setting)
{
	char *wrapper = text_after(setting, "rustc-wrapper = \"", "\"");
	char *origin = text_after(setting, "\" # /", "\n");

	if (wrapper && origin && *wrapper != '/' && strchr(wrapper, '/')) {
		char *relative = wrapper;
		char *file_name = strrchr(origin, '/');

		*(file_name ? file_name : origin) = '\0';
		wrapper = format_text("/%s/../%s", origin, relative);
		free(relative);
	}
	free(origin);
	return wrapper;
}

static void read_configuration(struct cargo_project *project, const struct context *context)
{
	const char *wrapper = getenv("RUSTC_WRAPPER");
	char *setting =
		project->names_target ? NULL : read_setting(project, context, "build.target");

	project->names_target |= setting != NULL;
	free(setting);
	if (!wrapper && (setting = read_setting(project, context, "build.rustc-wrapper"))) {
		wrapper = configured_wrapper(setting);
		free(setting);
	}
	if (!wrapper || !*wrapper)
		return;

	/* cargo runs rustc in other folders than this one. */
	project->rustc_wrapper = format_text("%s", wrapper);
	if (*wrapper != '/' && strchr(wrapper, '/'))
		project->rustc_wrapper = realpath(wrapper, NULL) ?: project->rustc_wrapper;
}

int cargo_project_read(struct cargo_project *project, char **arguments)
{
	struct context context = { 0 };
	const char *cargo = getenv("CARGO");

	*project = (struct cargo_project){ .cargo = cargo && *cargo ? cargo : "cargo" };
	read_flags(project, &context, arguments);

	int status = read_toolchain(project);

	if (!status)
		status = read_folders(project, &context);
	if (!status)
		read_configuration(project, &context);
	free(context.settings.items);
	free(context.manifest.items);
	return status;
}
