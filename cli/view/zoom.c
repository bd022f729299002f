#include "cli/view/zoom.h"

#include "cli/view/excerpt.h"
#include "cli/view/json.h"

#include <inttypes.h>

enum {
	WIDEST_MERGED_PIXELS = 4,
	FEWEST_PIXELS = 1000,
	/* A window is read afresh if it holds no more calls than this, or than that part of all. */
	QUICK_CALLS = 30000,
	QUICK_PART = 1500,
	/* Or if it is only so many merged slices wide, since zooming in would not change that. */
	FEW_SLICES = 8,
	MOST_FRESH_SLICES = 300000,
	MOST_ANNOTATIONS = 2000,
};

static uint64_t span_of(struct window window)
{
	return window.to_ns - window.from_ns;
}

void zoom_start(struct zoom *zoom, const struct subject *subject)
{
	const uint64_t coarsest_ns = span_of(subject->timeline.extent) / FEWEST_PIXELS;

	zoom->subject = subject;
	zoom->levels[0] = subject->timeline;
	for (zoom->level_count = 1; zoom->level_count < MOST_LEVELS; zoom->level_count++) {
		const struct timeline *finer = &zoom->levels[zoom->level_count - 1];

		if (finer->resolution_ns >= coarsest_ns)
			break;

		struct timeline level = timeline_copy(finer);
		const size_t wanted_size = timeline_size(finer) / 5 * 2;

		while (level.resolution_ns < coarsest_ns && timeline_size(&level) > wanted_size &&
		       timeline_coarsen(&level))
			continue;
		zoom->levels[zoom->level_count] = level;
	}
}

struct timeline *zoom_level(struct zoom *zoom, struct window window, uint64_t pixels)
{
	size_t level = zoom->level_count - 1;

	while (level &&
	       zoom->levels[level].resolution_ns / WIDEST_MERGED_PIXELS > span_of(window) / pixels)
		level--;
	return &zoom->levels[level];
}

static uint64_t calls_in(const struct timeline *timeline, struct window window)
{
	uint64_t calls = 0;

	for (size_t track = 0; track < timeline->track_count; track++) {
		const struct rows *rows = &timeline->tracks[track].lanes[LANE_CALLS];

		for (size_t depth = 0; depth < rows->depth; depth++) {
			const struct row *row = &rows->rows[depth];

			for (size_t at = row_first_ending_from(row, window.from_ns);
			     at < row->count && row->slices[at].start_ns <= window.to_ns; at++)
				calls += row->slices[at].calls;
		}
	}
	return calls;
}

static bool is_worth_reading(const struct subject *subject, const struct timeline *level,
			     struct window window)
{
	const struct timeline *finest = &subject->timeline;
	const bool lacks_nothing =
		!level->resolution_ns && !finest->marks.thinnings && !finest->valued.shortest_ns;

	return !lacks_nothing &&
	       (span_of(window) / FEW_SLICES <= finest->resolution_ns ||
		calls_in(level, window) <=
			greatest(QUICK_CALLS, subject->stats->calls / QUICK_PART));
}

/* Takes the whole of a slice from the stored row, if it stands single there. */
static void mend_slice(struct slice *slice, const struct row *stored)
{
	for (size_t at = row_first_ending_from(stored, slice->end_ns);
	     at < stored->count && stored->slices[at].start_ns <= slice->start_ns; at++) {
		struct slice whole = stored->slices[at];

		if (whole.calls == 1 && whole.label == slice->label) {
			whole.order = slice->order;
			*slice = whole;
			return;
		}
	}
}

/* A walk of the window cuts the slices at its ends, and knows no earlier slice of a call. */
static void mend_rows(const struct rows *rows, const struct rows *stored, struct window window)
{
	for (size_t depth = 0; depth < least(rows->depth, stored->depth); depth++) {
		for (size_t at = 0; at < rows->rows[depth].count; at++) {
			struct slice *slice = &rows->rows[depth].slices[at];

			if (slice->calls == 1 &&
			    (slice->flags & CALL_NO_ENTRY || slice->start_ns <= window.from_ns ||
			     slice->end_ns >= window.to_ns))
				mend_slice(slice, &stored->rows[depth]);
		}
	}
}

/* Reads a margin too, so that any call that it cuts is either out of sight, or long enough to stand
 * single in the stored timeline. */
static struct timeline read_afresh(const struct subject *subject, struct window window,
				   uint64_t pixels)
{
	const struct timeline *stored = &subject->timeline;
	const uint64_t margin_ns =
		greatest(stored->resolution_ns, subject->input->selection.min_duration_ns) + 1;
	const struct timeline_plan plan = {
		.window = { window.from_ns - least(window.from_ns, margin_ns),
			    window.to_ns + margin_ns },
		.resolution_ns = span_of(window) / pixels,
		.most_slices = MOST_FRESH_SLICES,
		.stats = subject->stats,
	};
	struct timeline fresh = timeline_build(subject->input, &plan);
	size_t known = 0;

	for (size_t at = 0; at < fresh.track_count; at++) {
		const struct track *track = &fresh.tracks[at];

		while (known < stored->track_count && stored->tracks[known].thread < track->thread)
			known++;
		if (known == stored->track_count || stored->tracks[known].thread != track->thread)
			continue;
		for (size_t lane = 0; lane < LANE_COUNT; lane++)
			mend_rows(&track->lanes[lane], &stored->tracks[known].lanes[lane],
				  plan.window);
	}
	return fresh;
}

void zoom_write(FILE *json, struct zoom *zoom, struct window window, uint64_t pixels)
{
	const struct timeline *stored = &zoom->subject->timeline;
	const struct timeline *shown = zoom_level(zoom, window, pixels);
	struct timeline fresh = { 0 };
	struct buffer slices = { 0 };

	if (is_worth_reading(zoom->subject, shown, window)) {
		fresh = read_afresh(zoom->subject, window, pixels);
		shown = &fresh;
	}

	const uint64_t merged = encode_slices(shown, window, &slices);

	putc('{', json);
	write_packed(json, "slices", &slices);
	write_number(json, "resolution_ns", shown->resolution_ns);
	write_marks(json, shown == &fresh ? &fresh.marks : &stored->marks, window,
		    MOST_ANNOTATIONS);
	write_values(json, &fresh.valued, window, MOST_ANNOTATIONS);
	fprintf(json, "\"merged_calls\":%" PRIu64 "}", merged);
	buffer_free(&slices);
	timeline_free(&fresh);
}
