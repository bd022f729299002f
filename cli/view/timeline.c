#include "cli/view/timeline.h"

#include "cli/core/memory.h"
#include "cli/core/text.h"
#include "cli/export/slices.h"
#include "cli/input/values.h"
#include "reader/base/order.h"

#include <stdlib.h>
#include <string.h>

enum {
	MOST_SLICES = 800000,
	MOST_ROWS = 100000, /* far fewer than MOST_SLICES, since a row keeps at least one */
	MOST_TRACKS = 10000,
	SLICES_BETWEEN_MERGES = 8192,
	FINEST_RESOLUTION_NS = 100,
	LONGEST_MARK = 300,
	MOST_MARK_BYTES = 3000000,
	MOST_VALUE_BYTES = 6000000,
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

bool timeline_coarsen(struct timeline *timeline)
{
	if (timeline->resolution_ns >= timeline->to_ns)
		return false;
	timeline->resolution_ns = next_resolution(timeline->resolution_ns);
	for (size_t at = 0; at < timeline->track_count; at++)
		timeline->slice_count -=
			rows_merge(&timeline->tracks[at].rows, timeline->resolution_ns, true);
	return true;
}

static struct rows *current_rows(const struct timeline *timeline)
{
	return &timeline->tracks[timeline->track_count - 1].rows;
}

static void settle(struct timeline *timeline, bool afresh)
{
	timeline->unsettled = 0;
	timeline->slice_count -=
		rows_merge(current_rows(timeline), timeline->resolution_ns, afresh);
	while (timeline->slice_count > MOST_SLICES && timeline_coarsen(timeline))
		continue;
}

static void include_time(struct timeline *timeline, uint64_t ns)
{
	if (ns < timeline->from_ns)
		timeline->from_ns = ns;
	if (ns > timeline->to_ns)
		timeline->to_ns = ns;
}

static void begin_slice(void *timeline, const struct trace_call *call, size_t depth)
{
	if (!depth)
		include_time(timeline, call->start_ns);
}

/* The most that it can take in the page, where JSON may spell a byte with six. */
static size_t size_in_page(const char *text)
{
	return 6 * strlen(text) + 50;
}

static int longest_first(const void *left, const void *right)
{
	return order_of(((const struct valued_call *)right)->duration_ns,
			((const struct valued_call *)left)->duration_ns);
}

static void drop_values_of_short_calls(struct timeline *timeline)
{
	qsort(timeline->valued, timeline->valued_count, sizeof *timeline->valued, longest_first);
	while (timeline->value_bytes > MOST_VALUE_BYTES / 2) {
		const struct valued_call *call = &timeline->valued[--timeline->valued_count];

		timeline->value_bytes -= size_in_page(call->text);
		timeline->shortest_valued_ns = call->duration_ns + 1;
		free(call->text);
	}
}

static void add_values(struct timeline *timeline, const struct trace_call *call, size_t depth,
		       const struct call_values *values)
{
	if (!values->count || call->duration_ns < timeline->shortest_valued_ns)
		return;

	char *text = values_text(timeline->trace, values->items, values->count);

	timeline->valued = reserve(timeline->valued, &timeline->valued_capacity,
				   timeline->valued_count + 1, sizeof *timeline->valued);
	timeline->valued[timeline->valued_count++] =
		(struct valued_call){ timeline->track_count - 1, depth, call->start_ns,
				      call->duration_ns, text };
	timeline->value_bytes += size_in_page(text);
	if (timeline->value_bytes > MOST_VALUE_BYTES)
		drop_values_of_short_calls(timeline);
}

static void end_slice(void *context, const struct trace_call *call, size_t depth,
		      const struct call_values *values)
{
	struct timeline *timeline = context;
	struct longest_call *longest = &timeline->longest[call->function];

	if (depth >= TIMELINE_MAX_DEPTH) {
		timeline->is_too_deep = true;
		return;
	}
	include_time(timeline, call->end_ns);
	add_values(timeline, call, depth, values);
	if (call->duration_ns > longest->duration_ns)
		*longest = (struct longest_call){ timeline->track_count - 1, depth, call->start_ns,
						  call->end_ns, call->duration_ns };
	rows_add(current_rows(timeline), depth,
		 (struct slice){ .start_ns = call->start_ns,
				 .end_ns = call->end_ns,
				 .label = call->function,
				 .is_unfinished = call_is_unfinished(call) });
	timeline->slice_count++;
	if (++timeline->unsettled == SLICES_BETWEEN_MERGES)
		settle(timeline, false);
}

static void drop_every_other_mark(struct timeline *timeline)
{
	for (size_t at = 0; at < timeline->mark_count; at++) {
		const struct mark mark = timeline->marks[at];

		if (at % 2 == 0) {
			timeline->marks[at / 2] = mark;
		} else {
			timeline->mark_bytes -= size_in_page(mark.text);
			free(mark.text);
		}
	}
	timeline->mark_count -= timeline->mark_count / 2;
	timeline->mark_stride *= 2;
}

static void add_mark(void *context, const struct trace_point *point)
{
	struct timeline *timeline = context;

	if (timeline->marks_seen++ % timeline->mark_stride)
		return;

	char *visible =
		text_visible(point->bytes, point->size < LONGEST_MARK ? point->size : LONGEST_MARK);
	const struct mark mark = { timeline->track_count - 1, point->ns,
				   format_text("%s%s", visible,
					       point->size > LONGEST_MARK ? "..." : "") };

	free(visible);
	include_time(timeline, point->ns);
	timeline->marks = reserve(timeline->marks, &timeline->mark_capacity,
				  timeline->mark_count + 1, sizeof mark);
	timeline->marks[timeline->mark_count++] = mark;
	timeline->mark_bytes += size_in_page(mark.text);
	while (timeline->mark_bytes > MOST_MARK_BYTES)
		drop_every_other_mark(timeline);
}

static void add_track(struct timeline *timeline, struct input *input, size_t thread)
{
	const struct slice_visitor visitor = { timeline,  NULL,     begin_slice,
					       end_slice, add_mark, NULL };
	const uint64_t marks_before = timeline->marks_seen;

	timeline->tracks = reserve(timeline->tracks, &timeline->track_capacity,
				   timeline->track_count + 1, sizeof *timeline->tracks);
	timeline->tracks[timeline->track_count++] = (struct track){ .thread = thread };
	slices_walk(input, thread, &visitor);
	settle(timeline, true);
	timeline->row_count += current_rows(timeline)->depth;
	if (!current_rows(timeline)->depth && timeline->marks_seen == marks_before)
		timeline->track_count--;
}

struct timeline timeline_build(struct input *input)
{
	const struct trace *trace = input->trace;
	struct timeline timeline = {
		.trace = trace,
		.mark_stride = 1,
		.longest = allocate(label_count(trace), sizeof *timeline.longest),
		.from_ns = UINT64_MAX,
	};

	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		if (!walker_selects(input->walker, thread))
			continue;
		if (timeline.track_count < MOST_TRACKS && timeline.row_count < MOST_ROWS)
			add_track(&timeline, input, thread);
		else
			timeline.threads_left_out++;
	}
	if (!timeline.track_count)
		timeline.from_ns = 0;
	return timeline;
}

void timeline_free(struct timeline *timeline)
{
	for (size_t at = 0; at < timeline->track_count; at++)
		rows_free(&timeline->tracks[at].rows);
	for (size_t at = 0; at < timeline->mark_count; at++)
		free(timeline->marks[at].text);
	for (size_t at = 0; at < timeline->valued_count; at++)
		free(timeline->valued[at].text);
	free(timeline->valued);
	free(timeline->tracks);
	free(timeline->marks);
	free(timeline->longest);
}
