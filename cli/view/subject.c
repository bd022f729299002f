#include "cli/view/subject.h"

#include "cli/core/memory.h"
#include "cli/view/period_sums.h"

#include <stdlib.h>

/* The first is about what 20 MB hold. */
enum { MOST_SLICES_IN_FILE = 1200000, MOST_SLICES_IN_SERVER = 800000 };

static void read_profile(struct subject *subject)
{
	struct input *input = subject->input;
	struct sums sums = sums_start(&subject->pool, subject->trace->function_count);

	subject->tree = subject->profile =
		input_check(input, tree_build(input->walker, ALL_THREADS, &input->error));
	for (uint32_t at = 1; at < subject->tree->count; at++) {
		const struct tree_node *node = &subject->tree->nodes[at];
		struct path_sums *path = sums_path(&sums, at);

		path->calls = node->calls;
		path->self_ns = node->self_ns;
		path->waits = node->waits;
	}
	for (size_t at = 0; at < subject->stats->function_count; at++) {
		const struct function_stats *stats = &subject->stats->functions[at];
		struct function_sums *function = sums_function(&sums, stats->function);

		function->total_ns = stats->total_ns;
		function->unfinished = stats->unfinished;
		function->min_ns = stats->min_ns;
		function->max_ns = stats->max_ns;
		function->coarseness = stats->coarseness;
	}
	sums_encode(&sums, &subject->whole);
}

static void read_events(struct subject *subject)
{
	struct input *input = subject->input;
	struct timeline_plan plan = {
		.window = ALL_TIME,
		.most_slices = subject->is_served ? MOST_SLICES_IN_SERVER : MOST_SLICES_IN_FILE,
		.stats = subject->stats,
	};

	periods_build(&subject->periods, input, subject->stats, &subject->pool);
	subject->tree = &subject->periods.paths.tree;

	const struct sums *whole = periods_sum(&subject->periods, ALL_TIME);

	sums_encode(whole, &subject->whole);
	if (!subject->has_timeline)
		return;
	/* A server can read any call again. */
	if (!subject->is_served)
		plan.spotlight = spotlight_create(subject->trace, subject->stats, whole);
	subject->timeline = timeline_build(input, &plan);
	spotlight_destroy(plan.spotlight);
	if (subject->is_served && !walk_prepare_seeking(input->walker, &input->error))
		fail_with_error(&input->error);
}

struct subject *subject_read(struct input *input, bool is_served)
{
	const struct trace *trace = input->trace;
	struct subject *subject = allocate(1, sizeof *subject);

	*subject = (struct subject){
		.input = input,
		.trace = trace,
		.is_served = is_served,
		.has_timeline = !trace->is_profile && trace->file_count == 1,
		.stats = input_check(input, stats_build(input->walker, &input->error)),
		.trap.handler = fail_with_error,
	};
	pool_init(&subject->pool, &subject->trap);
	if (!subject->stats->function_count) {
		subject_free(subject);
		return NULL;
	}
	(trace->is_profile ? read_profile : read_events)(subject);
	return subject;
}

void subject_free(struct subject *subject)
{
	timeline_free(&subject->timeline);
	periods_free(&subject->periods);
	buffer_free(&subject->whole);
	tree_free(subject->profile);
	stats_free(subject->stats);
	pool_clear(&subject->pool);
	free(subject);
}
