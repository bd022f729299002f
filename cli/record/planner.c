#include "cli/record/planner.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/detour/analysis.h"
#include "cli/detour/plan.h"
#include "cli/record/memory_file.h"
#include "common/clock.h"
#include "common/glob.h"
#include "common/same_file.h"
#include "reader/base/quantity.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A run can start any number of programs. */
enum { MOST_ANALYSES_KEPT = 32, MOST_FILES_NAMED = 10 };

enum { SLOW_FILE_SIZE = 30 << 20 };

struct planned_file {
	struct stat status;
	struct analysis *analysis; /* NULL once it has made room for others */
	uint32_t plan_size;        /* 0 until that is known */
	char *outcome;             /* NULL until a process has asked */
	bool is_traced;
};

static bool is_named(const struct luge_options *options, const char *path, bool *is_matched)
{
	bool is_any = false;

	for (uint32_t i = 0; i < options->pattern_count; i++)
		if (options->patterns[i].option == LUGE_OPTION_MODULE &&
		    luge_glob_matches_file(options->pool + options->patterns[i].glob, path))
			is_any = is_matched[i] = true;
	return is_any;
}

/* By that path or by its real one. */
static bool is_file_named(const struct luge_options *options, const char *path)
{
	bool is_matched[LUGE_MAX_PATTERNS];
	char *real = realpath(path, NULL);
	const bool is_any = is_named(options, path, is_matched) ||
			    (real && is_named(options, real, is_matched));

	free(real);
	return is_any;
}

bool planner_takes(const struct luge_options *options, const char *path,
		   const struct luge_binary *binary)
{
	return binary->format == LUGE_BINARY_ELF && !binary->sleds.count &&
	       (luge_binary_is_traced_unasked(binary) || is_file_named(options, path));
}

static bool is_unchanged(const struct stat *one, const struct stat *other)
{
	return is_same_file(one, other) && one->st_size == other->st_size &&
	       !memcmp(&one->st_ctim, &other->st_ctim, sizeof one->st_ctim);
}

/* Drops the analysis of the oldest file but `kept`, if there are too many. */
static void make_room(const struct planner *planner, const struct planned_file *kept)
{
	size_t count = 0;

	for (size_t i = planner->count; i--;) {
		struct planned_file *file = &planner->files[i];

		if (file != kept && file->analysis && ++count >= MOST_ANALYSES_KEPT) {
			analysis_free(file->analysis);
			file->analysis = NULL;
		}
	}
}

/* NULL if there is nothing at `path`. */
static struct planned_file *analysed(struct planner *planner, const char *path,
				     const char *known_as)
{
	struct stat status;
	size_t index = 0;

	if (stat(path, &status))
		return NULL;
	while (index < planner->count && !is_unchanged(&planner->files[index].status, &status))
		index++;
	planner->files =
		reserve(planner->files, &planner->capacity, index + 1, sizeof *planner->files);
	planner->count += index == planner->count;

	struct planned_file *file = &planner->files[index];

	file->status = status;
	if (!file->analysis) {
		if (status.st_size > SLOW_FILE_SIZE)
			remark("analysing %s, which is large and has no sleds", known_as);
		make_room(planner, file);
		file->analysis = analysis_make(path, known_as);
	}
	return file;
}

static void set_outcome(struct planned_file *file, const char *refusal)
{
	char *counts = refusal ? NULL : analysis_describe(file->analysis);
	const char *name = file->analysis->name;

	free(file->outcome);
	file->outcome =
		refusal ? format_text("%s is not traced: it %s", name, refusal)
			: format_text("%s has no sleds, so luge patched its code in memory: %s",
				      name, counts);
	file->is_traced = !refusal;
	free(counts);
}

static void measure(struct planned_file *file)
{
	bool reaches;

	if (file->plan_size || file->analysis->refusal || !file->analysis->counts[DOUBT_NONE])
		return;

	struct luge_plan *plan = plan_make(&file->analysis->code, 0, 0, &reaches);

	file->plan_size = plan->size;
	free(plan);
}

void planner_prepare(struct planner *planner, const struct words *binaries)
{
	bool *is_taken = allocate(binaries->count, sizeof *is_taken);
	bool has_sleds = false;

	for (size_t i = 0; i < binaries->count; i++) {
		struct binary_file file;

		is_taken[i] = !binary_file_open(&file, binaries->items[i]) &&
			      planner_takes(planner->options, binaries->items[i], &file.binary);
		has_sleds |= file.binary.sleds.count;
		binary_file_close(&file);
	}
	for (size_t i = 0; i < binaries->count; i++) {
		const char *path = binaries->items[i];

		if (!is_taken[i] || (has_sleds && !is_file_named(planner->options, path)))
			continue;

		char *real = realpath(path, NULL);
		struct planned_file *file = analysed(planner, path, real ? real : path);

		if (file)
			measure(file);
		free(real);
	}
	free(is_taken);
}

/* Returns NULL, or the refusal. */
static const char *send_plan(const struct code *code, int channel, uint64_t bias, uint64_t address)
{
	bool reaches;
	struct luge_plan *plan = plan_make(code, bias, address, &reaches);
	const int fd = reaches ? memory_file_make(plan, plan->size) : -1;

	free(plan);
	if (fd < 0)
		return reaches ? "could not be prepared for lack of memory"
			       : "has no free memory within reach of all its code and data";
	luge_channel_send(channel, LUGE_MESSAGE_DONE, 0, NULL, fd);
	close(fd);
	return NULL;
}

/* Returns false if it has not answered. */
static bool answer(struct planner *planner, int channel, uint32_t type, const char *text, int fd)
{
	char *rest;
	const unsigned long version = strtoul(text, &rest, 10);
	const uint64_t bias = strtoull(rest, &rest, 16);
	const uint64_t address = strtoull(rest, &rest, 16);
	char *slash = strchr(rest, '/');
	char path[32];

	if (!slash || *rest != ' ')
		return false;

	char *name = format_text("%.*s", (int)(slash - rest - 1), rest + 1);

	is_named(planner->options, name, planner->is_matched);
	is_named(planner->options, slash + 1, planner->is_matched);
	free(name);
	snprintf(path, sizeof path, "/proc/self/fd/%d", fd);

	struct planned_file *file = analysed(planner, path, slash + 1);

	if (!file)
		return false;

	const char *refusal = version == LUGE_PLAN_VERSION
				      ? file->analysis->refusal
				      : "has a runtime that is newer than this luge";

	measure(file);
	if (!refusal && type == LUGE_MESSAGE_MAKE_PLAN)
		refusal = send_plan(&file->analysis->code, channel, bias, address);
	else if (!refusal && file->plan_size)
		luge_channel_send(channel, LUGE_MESSAGE_DONE, file->plan_size, NULL, -1);
	set_outcome(file, refusal);
	return !refusal && file->plan_size;
}

void planner_answer(struct planner *planner, int channel, const struct luge_message *request,
		    const char *text, int fd)
{
	const uint64_t start = luge_monotonic_ns();

	if (!answer(planner, channel, request->type, text, fd))
		luge_channel_send(channel, LUGE_MESSAGE_FAILED, 0, NULL, -1);
	planner->answering_ns += luge_monotonic_ns() - start;
}

void planner_finish(struct planner *planner)
{
	const struct luge_options *options = planner->options;
	size_t traced = 0;

	for (struct planned_file *file = planner->files; file < planner->files + planner->count;
	     file++) {
		traced += file->is_traced;
		if (file->outcome && (!file->is_traced || traced <= MOST_FILES_NAMED))
			remark("%s", file->outcome);
		if (file->analysis)
			analysis_free(file->analysis);
		free(file->outcome);
	}
	if (traced > MOST_FILES_NAMED)
		remark("and so for %s more; 'luge list FILE' counts the functions of each",
		       show_count(traced - MOST_FILES_NAMED).text);
	for (uint32_t i = 0; i < options->pattern_count; i++)
		if (options->patterns[i].option == LUGE_OPTION_MODULE && !planner->is_matched[i])
			remark("--module '%s' matched no loaded file that lacks sleds",
			       options->pool + options->patterns[i].glob);
	free(planner->files);
}
