#include "cli/view/spotlight.h"

#include "cli/core/memory.h"
#include "cli/export/labels.h"
#include "reader/base/order.h"

#include <stdlib.h>

enum {
	MOST_SINGLES = 100000,
	OUTLIERS_EACH = 16,
	OUTLIER_RATIO = 4, /* to the median */
};

/* A call is known by its middle: that lies in the call and its callers, and in no neighbour. */
struct spot {
	uint64_t start_ns;
	uint64_t end_ns;
	uint32_t thread;
	uint8_t fineness;
};

struct outliers {
	uint64_t least_ns;
	uint32_t left;
};

struct spotlight {
	struct spot *spots;   /* by thread, then by start */
	struct spot *middles; /* the same by thread, then by their middle */
	size_t count;
	struct outliers *outliers; /* by label */
	size_t singles;

	size_t thread;
	size_t next_spot;
	size_t next_middle;
	struct spot *open; /* those that have begun, the innermost last */
	size_t open_count;
	uint64_t last_middle_ns; /* 0 if none has passed */
};

static uint64_t middle_of(uint64_t start_ns, uint64_t end_ns)
{
	return start_ns + (end_ns - start_ns) / 2;
}

static int by_start(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;

	if (a->thread != b->thread)
		return order_of(a->thread, b->thread);
	return a->start_ns != b->start_ns ? order_of(a->start_ns, b->start_ns)
					  : order_of(b->end_ns, a->end_ns);
}

static int by_middle(const void *left, const void *right)
{
	const struct spot *a = left, *b = right;

	return a->thread != b->thread ? order_of(a->thread, b->thread)
				      : order_of(middle_of(a->start_ns, a->end_ns),
						 middle_of(b->start_ns, b->end_ns));
}

static void add_spot(struct spotlight *spotlight, uint32_t thread, uint64_t start_ns,
		     uint64_t end_ns)
{
	if (thread != NO_THREAD && end_ns > start_ns)
		spotlight->spots[spotlight->count++] = (struct spot){ start_ns, end_ns, thread, 0 };
}

/* Each spot may have an equal part of as many slices as the whole run has. */
static void share_room(struct spotlight *spotlight, uint64_t whole_ns)
{
	const uint64_t share_ns = whole_ns / greatest(spotlight->count, 4);

	for (size_t at = 0; at < spotlight->count; at++) {
		struct spot *spot = &spotlight->spots[at];

		while (share_ns >> spot->fineness > spot->end_ns - spot->start_ns)
			spot->fineness++;
		spotlight->middles[at] = *spot;
	}
}

struct spotlight *spotlight_create(const struct trace *trace, const struct stats *stats,
				   const struct sums *whole)
{
	const size_t most = trace->listed_count + stats->function_count;
	struct spotlight *spotlight = allocate(1, sizeof *spotlight);

	spotlight->spots = allocate(most, sizeof(struct spot));
	spotlight->middles = allocate(most, sizeof(struct spot));
	spotlight->open = allocate(most, sizeof(struct spot));
	spotlight->outliers = allocate(label_count(trace), sizeof(struct outliers));
	for (size_t at = 0; at < trace->listed_count; at++)
		add_spot(spotlight, trace->listed_calls[at].thread,
			 trace->listed_calls[at].start_ns, trace->listed_calls[at].end_ns);
	for (size_t at = 0; at < stats->function_count; at++) {
		const struct function_stats *function = &stats->functions[at];
		const struct function_sums *sums = whole->functions[function->function];

		if (sums)
			add_spot(spotlight, sums->longest.thread, sums->longest.start_ns,
				 sums->longest.end_ns);
		spotlight->outliers[function->function] =
			(struct outliers){ greatest(function->max_ns / 2,
						    OUTLIER_RATIO * function->p50_ns + 1),
					   OUTLIERS_EACH };
	}
	share_room(spotlight, stats->totals.last_ns - stats->totals.first_ns);
	qsort(spotlight->spots, spotlight->count, sizeof(struct spot), by_start);
	qsort(spotlight->middles, spotlight->count, sizeof(struct spot), by_middle);
	return spotlight;
}

void spotlight_destroy(struct spotlight *spotlight)
{
	if (!spotlight)
		return;
	free(spotlight->spots);
	free(spotlight->middles);
	free(spotlight->open);
	free(spotlight->outliers);
	free(spotlight);
}

void spotlight_begin_thread(struct spotlight *spotlight, size_t thread)
{
	while (spotlight->next_spot < spotlight->count &&
	       spotlight->spots[spotlight->next_spot].thread < thread)
		spotlight->next_spot++;
	spotlight->next_middle = spotlight->next_spot;
	spotlight->thread = thread;
	spotlight->open_count = spotlight->last_middle_ns = 0;
}

static uint8_t fineness_at(struct spotlight *spotlight, uint64_t ns)
{
	for (; spotlight->next_spot < spotlight->count; spotlight->next_spot++) {
		const struct spot *spot = &spotlight->spots[spotlight->next_spot];

		if (spot->thread != spotlight->thread || spot->start_ns >= ns)
			break;
		spotlight->open[spotlight->open_count++] = *spot;
	}
	while (spotlight->open_count && spotlight->open[spotlight->open_count - 1].end_ns < ns)
		spotlight->open_count--;
	return spotlight->open_count ? spotlight->open[spotlight->open_count - 1].fineness : 0;
}

static void pass_middles(struct spotlight *spotlight, uint64_t ns)
{
	for (; spotlight->next_middle < spotlight->count; spotlight->next_middle++) {
		const struct spot *spot = &spotlight->middles[spotlight->next_middle];
		const uint64_t middle_ns = middle_of(spot->start_ns, spot->end_ns);

		if (spot->thread != spotlight->thread || middle_ns >= ns)
			break;
		spotlight->last_middle_ns = greatest(spotlight->last_middle_ns, middle_ns);
	}
}

void spotlight_judge(struct spotlight *spotlight, struct slice *slice, bool is_call)
{
	struct outliers *outliers = &spotlight->outliers[slice->label];

	slice->fineness = fineness_at(spotlight, slice->end_ns);
	pass_middles(spotlight, slice->end_ns);
	if (is_call && outliers->left && slice->duration_ns >= outliers->least_ns &&
	    spotlight->singles < MOST_SINGLES / 2) {
		outliers->left--;
		spotlight->last_middle_ns = greatest(spotlight->last_middle_ns,
						     middle_of(slice->start_ns, slice->end_ns));
	}
	if (spotlight->last_middle_ns && spotlight->last_middle_ns >= slice->start_ns &&
	    spotlight->singles < MOST_SINGLES) {
		slice->stays_single = true;
		spotlight->singles++;
	}
}
