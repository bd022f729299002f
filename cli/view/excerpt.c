#include "cli/view/excerpt.h"

#include "cli/core/text.h"
#include "reader/index/stream.h"

#include <inttypes.h>

/* What follows a slice's label. */
enum { HAS_CALLS = 1, HAS_SHORTFALL = 2, HAS_FLAGS = 4, LABEL_SHIFT = 3 };

struct slice_range {
	const struct slice *first;
	const struct slice *end;
};

static struct slice_range slices_in(const struct rows *rows, size_t depth, struct window window)
{
	if (depth >= rows->depth || !rows->rows[depth].count)
		return (struct slice_range){ 0 };

	const struct row *row = &rows->rows[depth];
	const struct slice *first = row->slices + row_first_ending_from(row, window.from_ns);
	const struct slice *end = row->slices + row_first_ending_from(row, window.to_ns);

	while (end < row->slices + row->count && end->start_ns <= window.to_ns)
		end++;
	return (struct slice_range){ first, end };
}

static void encode_slice(const struct slice *slice, uint64_t since_ns, struct buffer *out)
{
	const struct members *members = slice_members(slice);
	const uint64_t length_ns = slice->end_ns - slice->start_ns;

	put_varint(out, slice->start_ns - since_ns);
	put_varint(out, length_ns);
	put_varint(out, (uint64_t)slice->label << LABEL_SHIFT | (slice->calls > 1 ? HAS_CALLS : 0) |
				(slice->duration_ns != length_ns ? HAS_SHORTFALL : 0) |
				(slice->flags ? HAS_FLAGS : 0));
	if (slice->calls > 1) {
		put_varint(out, slice->calls);
		put_varint(out, members ? members->count - 1 : 0);
	}
	for (size_t at = 0; members && at < members->count; at++)
		if (members->items[at].label != slice->label)
			put_varint(out, members->items[at].label);
	if (slice->duration_ns != length_ns)
		put_varint(out, length_ns - slice->duration_ns);
	if (slice->flags)
		put_varint(out, slice->flags);
	if (slice->flags & (CALL_RESUMED | CALL_TRUE_START))
		put_varint(out, slice->earlier_ns);
}

/* Each slice ends with the number of its callees, which are the next so many in the row below. */
static uint64_t encode_row(const struct rows *rows, size_t depth, struct window window,
			   struct buffer *out)
{
	const struct slice_range row = slices_in(rows, depth, window);
	struct slice_range below = slices_in(rows, depth + 1, window);
	uint64_t merged = 0, ns = 0;

	put_varint(out, row.first ? (size_t)(row.end - row.first) : 0);
	if (!row.first)
		return 0;
	for (const struct slice *slice = row.first; slice != row.end; slice++) {
		size_t callees = 0;

		for (; below.first != below.end && below.first->order < slice->order; below.first++)
			callees++;
		encode_slice(slice, ns, out);
		put_varint(out, callees);
		merged += slice->calls > 1 ? slice->calls : 0;
		ns = slice->end_ns;
	}
	return merged;
}

uint64_t encode_slices(const struct timeline *timeline, struct window window, struct buffer *out)
{
	uint64_t merged = 0;

	put_varint(out, timeline->track_count);
	for (size_t at = 0; at < timeline->track_count; at++) {
		const struct track *track = &timeline->tracks[at];

		put_varint(out, track->thread);
		for (const struct rows *rows = track->lanes; rows < track->lanes + LANE_COUNT;
		     rows++) {
			put_varint(out, rows->depth);
			for (size_t depth = 0; depth < rows->depth; depth++)
				merged += encode_row(rows, depth, window, out);
		}
	}
	return merged;
}

void write_marks(FILE *json, const struct marks *marks, struct window window, size_t most)
{
	size_t inside = 0, seen = 0;

	for (size_t at = 0; at < marks->count; at++)
		inside += window_meets(window, marks->items[at].ns, marks->items[at].ns);

	const size_t stride = inside > most ? inside / greatest(most, 1) + 1 : 1;

	fputs("\"marks\":[", json);
	for (size_t at = 0; at < marks->count; at++) {
		const struct mark *mark = &marks->items[at];

		if (!window_meets(window, mark->ns, mark->ns) || seen++ % stride)
			continue;
		fputs(seen > 1 ? ",\n{\"text\":" : "{\"text\":", json);
		json_print_text(json, mark->text);
		fprintf(json, ",\"thread\":%zu,\"ns\":%" PRIu64 "}", mark->thread, mark->ns);
	}
	fputs("],\n", json);
}

void write_values(FILE *json, const struct valued_calls *calls, struct window window, size_t most)
{
	fputs("\"values\":[", json);
	for (size_t at = 0, count = 0; at < calls->count && count < most; at++) {
		const struct call_place *place = &calls->items[at].place;

		if (!window_meets(window, place->start_ns, place->end_ns))
			continue;
		fprintf(json, "%s[%" PRIu32 ",%" PRIu32 ",%" PRIu64 ",%" PRIu64 ",",
			count++ ? ",\n" : "", place->thread, place->depth, place->start_ns,
			place->end_ns);
		json_print_text(json, calls->items[at].text);
		putc(']', json);
	}
	fputs("],\n", json);
}

static void put_gap(struct buffer *out, uint64_t start_ns, uint64_t end_ns)
{
	put_varint(out, start_ns);
	put_varint(out, end_ns - least(start_ns, end_ns));
}

/* Where its history ends, if the thread went on or may have; else 0. */
static uint64_t cut_off_at(const struct trace *trace, const struct track *track,
			   const struct block *last)
{
	const struct trace_file *file = thread_file(trace, track->thread);
	const bool has_filled_up = file->lost && !(file->flags & LUGE_FILE_RING);

	if (!last->is_torn && !(track->ends_in_call && (has_filled_up || last->left_ticks)))
		return 0;
	return greatest(track->last_event_ns,
			clock_instant(thread_clock(trace, track->thread),
				      greatest(last->begun_ticks, last->left_ticks)));
}

/* A gap lasts until the next block, even if a call is known to have begun in it. */
void encode_gaps(const struct timeline *timeline, const struct track *track, struct buffer *out)
{
	const struct stream *stream = timeline->trace->threads[track->thread].stream;
	const struct trace_clock *clock = thread_clock(timeline->trace, track->thread);
	const struct block *block = stream->blocks, *last = &block[stream->block_count - 1];
	const bool lacks_start = block->sequence > 1;
	const uint64_t cut_off_ns = cut_off_at(timeline->trace, track, last);

	put_varint(out, lacks_start + track->gap_count + (cut_off_ns != 0));
	if (lacks_start)
		put_gap(out, 0, clock_instant(clock, block->begun_ticks));
	for (size_t at = 0; at < track->gap_count; at++) {
		while (block < last &&
		       clock_instant(clock, block->begun_ticks) < track->gap_starts[at])
			block++;
		put_gap(out, track->gap_starts[at], clock_instant(clock, block->begun_ticks));
	}
	if (cut_off_ns)
		put_gap(out, cut_off_ns,
			stream->alive_ticks ? clock_instant(clock, stream->alive_ticks)
					    : timeline->extent.to_ns);
}
