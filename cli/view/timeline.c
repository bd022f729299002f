#include "cli/view/timeline.h"

#include "cli/core/memory.h"
#include "cli/export/slices.h"

#include <stdlib.h>

enum {
	MOST_ROWS = 100000, /* far fewer than the slices, since a row keeps at least one */
	MOST_TRACKS = 10000,
	SLICES_BETWEEN_MERGES = 4096,
	FINEST_RESOLUTION_NS = 100,
	DRAWN_FLAGS = CALL_NO_ENTRY | CALL_RESUMED | CALL_TRUE_START | CALL_LEFT | CALL_OPEN |
		      CALL_COARSE,
};

struct builder {
	struct timeline timeline;
	struct spotlight *spotlight;
	size_t most_bytes;
	struct tally tally;
	struct track *track;
	uint64_t order;
	/* In the tracks that are complete. */
	size_t earlier_bytes;
	size_t earlier_rows;
};

/* The next in the series 100, 150, 200, 300, 500, 700, 1000, 1500... */
static uint64_t next_resolution(uint64_t ns)
{
	static const unsigned tenths[] = { 10, 15, 20, 30, 50, 70 };

	for (uint64_t tenth = FINEST_RESOLUTION_NS / 10;; tenth *= 10)
		for (size_t at = 0; at < sizeof tenths / sizeof *tenths; at++)
			if (tenths[at] * tenth > ns)
				return tenths[at] * tenth;
}

static size_t track_size(const struct track *track)
{
	size_t size = 0;

	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		size += rows_size(&track->lanes[lane]);
	return size;
}

size_t timeline_size(const struct timeline *timeline)
{
	size_t size = 0;

	for (size_t at = 0; at < timeline->track_count; at++)
		size += track_size(&timeline->tracks[at]);
	return size;
}

static void merge_track(struct track *track, struct tally *tally, uint64_t resolution_ns,
			bool afresh)
{
	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		rows_merge(&track->lanes[lane], tally, resolution_ns, afresh);
}

bool timeline_coarsen(struct timeline *timeline)
{
	if (timeline->resolution_ns >= least(timeline->extent.to_ns, UINT64_MAX / 4))
		return false;

	struct tally tally = tally_start(label_count(timeline->trace));

	timeline->resolution_ns = next_resolution(timeline->resolution_ns);
	for (size_t at = 0; at < timeline->track_count; at++)
		merge_track(&timeline->tracks[at], &tally, timeline->resolution_ns, true);
	tally_free(&tally);
	return true;
}

static void settle(struct builder *builder, bool afresh)
{
	struct timeline *timeline = &builder->timeline;

	merge_track(builder->track, &builder->tally, timeline->resolution_ns, afresh);
	while (builder->earlier_bytes + track_size(builder->track) > builder->most_bytes &&
	       timeline_coarsen(timeline))
		builder->earlier_bytes = timeline_size(timeline) - track_size(builder->track);
}

static void include_time(struct timeline *timeline, uint64_t start_ns, uint64_t end_ns)
{
	timeline->extent.from_ns = least(timeline->extent.from_ns, start_ns);
	timeline->extent.to_ns = greatest(timeline->extent.to_ns, end_ns);
}

/* For the one that was added last. It is filled in where it lies, since a copy of fields that have
 * just been stored one by one stalls the CPU. */
static inline void finish_slice(struct builder *builder, enum lane lane, struct slice *slice)
{
	slice->calls = 1;
	slice->order = ++builder->order;
	if (builder->spotlight)
		spotlight_judge(builder->spotlight, slice, lane == LANE_CALLS);
	include_time(&builder->timeline, slice->start_ns, slice->end_ns);
	if (builder->order % SLICES_BETWEEN_MERGES == 0)
		settle(builder, false);
}

static void begin_call(void *builder, const struct trace_call *call, size_t depth)
{
	(void)builder;
	(void)call;
	(void)depth;
}

static void end_call(void *context, const struct trace_call *call, size_t depth,
		     const struct call_values *values)
{
	struct builder *builder = context;
	struct timeline *timeline = &builder->timeline;
	struct track *track = builder->track;
	const bool is_pause = call->function == pause_label(timeline->trace);

	track->ends_in_call = call->flags & CALL_OPEN;
	track->last_event_ns =
		greatest(track->last_event_ns, track->ends_in_call ? call->start_ns : call->end_ns);
	if (depth >= TIMELINE_MAX_DEPTH) {
		timeline->is_too_deep = true;
		return;
	}
	if (values->count)
		valued_calls_add(&timeline->valued, timeline->trace,
				 &(struct call_place){ call->start_ns, call->end_ns,
						       (uint32_t)track->thread, (uint32_t)depth },
				 values);

	struct slice *slice = rows_add(&track->lanes[LANE_CALLS], depth);

	*slice = (struct slice){ .start_ns = call->start_ns,
				 .end_ns = call->end_ns,
				 .duration_ns = is_pause ? call->end_ns - call->start_ns
							 : call->duration_ns,
				 .earlier_ns = call->earlier_ns,
				 .label = call->function,
				 .flags = (uint16_t)(call->flags & DRAWN_FLAGS) };
	finish_slice(builder, LANE_CALLS, slice);
}

static void add_wait(void *context, const struct trace_point *point)
{
	struct builder *builder = context;
	const enum lane lane = point->kind == POINT_BLOCKED ? LANE_BLOCKED : LANE_PREEMPTED;
	struct slice *slice = rows_add(&builder->track->lanes[lane], 0);

	*slice = (struct slice){ .start_ns = point->ns,
				 .end_ns = point->ns + point->value,
				 .duration_ns = point->value };
	finish_slice(builder, lane, slice);
}

static void add_instant(void *context, const struct trace_point *point)
{
	struct builder *builder = context;
	struct track *track = builder->track;

	if (point->kind == POINT_GAP) {
		track->gap_starts = reserve(track->gap_starts, &track->gap_capacity,
					    track->gap_count + 1, sizeof *track->gap_starts);
		track->gap_starts[track->gap_count++] = point->ns;
		return;
	}
	include_time(&builder->timeline, point->ns, point->ns);
	marks_add(&builder->timeline.marks, track->thread, point);
}

static void free_track(struct track *track)
{
	for (size_t lane = 0; lane < LANE_COUNT; lane++)
		rows_free(&track->lanes[lane]);
	free(track->gap_starts);
}

static void add_track(struct builder *builder, struct input *input, size_t thread)
{
	const struct slice_visitor visitor = { builder,  NULL,        begin_call,
					       end_call, add_instant, add_wait };
	struct timeline *timeline = &builder->timeline;
	const uint64_t marks_before = timeline->marks.seen;

	timeline->tracks = reserve(timeline->tracks, &timeline->track_capacity,
				   timeline->track_count + 1, sizeof *timeline->tracks);
	builder->track = &timeline->tracks[timeline->track_count++];
	*builder->track = (struct track){ .thread = thread };
	if (builder->spotlight)
		spotlight_begin_thread(builder->spotlight, thread);
	slices_walk(input, thread, &visitor);
	settle(builder, true);
	if (!builder->track->lanes[LANE_CALLS].depth && timeline->marks.seen == marks_before) {
		free_track(builder->track);
		timeline->track_count--;
		return;
	}
	builder->earlier_rows += builder->track->lanes[LANE_CALLS].depth;
	builder->earlier_bytes += track_size(builder->track);
}

struct timeline timeline_build(struct input *input, const struct timeline_plan *plan)
{
	const struct trace *trace = input->trace;
	struct builder builder = { .timeline = { .trace = trace,
						 .extent.from_ns = UINT64_MAX,
						 .resolution_ns = plan->resolution_ns },
				   .spotlight = plan->spotlight,
				   .most_bytes = plan->most_slices * sizeof(struct slice),
				   .tally = tally_start(label_count(trace)) };
	struct timeline *timeline = &builder.timeline;

	window_choose(input, plan->window);
	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		const struct walk_totals *totals = &plan->stats->threads[thread].totals;

		if (!walker_selects(input->walker, thread) ||
		    !window_meets(plan->window, totals->first_ns, totals->last_ns))
			continue;
		if (timeline->track_count < MOST_TRACKS && builder.earlier_rows < MOST_ROWS)
			add_track(&builder, input, thread);
		else
			timeline->threads_left_out++;
	}
	window_choose(input, ALL_TIME);
	timeline->extent.from_ns = least(timeline->extent.from_ns, timeline->extent.to_ns);
	valued_calls_sort(&timeline->valued);
	tally_free(&builder.tally);
	return *timeline;
}

struct timeline timeline_copy(const struct timeline *timeline)
{
	struct timeline copy = { .trace = timeline->trace,
				 .tracks = allocate(timeline->track_count, sizeof *copy.tracks),
				 .track_count = timeline->track_count,
				 .extent = timeline->extent,
				 .resolution_ns = timeline->resolution_ns };

	for (size_t at = 0; at < copy.track_count; at++) {
		copy.tracks[at].thread = timeline->tracks[at].thread;
		for (size_t lane = 0; lane < LANE_COUNT; lane++)
			copy.tracks[at].lanes[lane] = rows_copy(&timeline->tracks[at].lanes[lane]);
	}
	return copy;
}

void timeline_free(struct timeline *timeline)
{
	for (size_t at = 0; at < timeline->track_count; at++)
		free_track(&timeline->tracks[at]);
	marks_free(&timeline->marks);
	valued_calls_free(&timeline->valued);
	free(timeline->tracks);
}
