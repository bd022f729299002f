#include "cli/view/rows.h"

#include "cli/core/memory.h"

#include <stdlib.h>

void rows_add(struct rows *rows, size_t depth, struct slice slice)
{
	if (depth >= rows->depth) {
		rows->rows = reserve(rows->rows, &rows->capacity, depth + 1, sizeof *rows->rows);
		rows->depth = depth + 1;
	}

	struct row *row = &rows->rows[depth];

	if (row->count == row->capacity)
		row->slices = reserve(row->slices, &row->capacity, row->count + 1, sizeof slice);
	slice.calls = 1;
	slice.lead_ns = slice.end_ns - slice.start_ns;
	row->slices[row->count++] = slice;
}

/* The label is chosen by majority vote, weighted by time. */
static void absorb(struct slice *into, const struct slice *next)
{
	if (into->label == next->label) {
		into->lead_ns += next->lead_ns;
	} else if (into->lead_ns >= next->lead_ns) {
		into->lead_ns -= next->lead_ns;
	} else {
		into->lead_ns = next->lead_ns - into->lead_ns;
		into->label = next->label;
	}
	into->end_ns = next->end_ns;
	into->calls += next->calls;
	into->is_unfinished = false;
}

static size_t first_ending_from(const struct row *row, uint64_t ns)
{
	size_t low = 0;

	for (size_t high = row->count; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (row->slices[middle].end_ns < ns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void merge_row(struct row *row, const struct row *above, uint64_t resolution_ns)
{
	size_t last = row->settled ? row->settled - 1 : 0;
	/* Past the end of the row above, it is a call that is still open. */
	size_t caller = first_ending_from(above, row->slices[last].end_ns);

	for (size_t at = last + 1; at < row->count; at++) {
		struct slice *kept = &row->slices[last];
		const struct slice *next = &row->slices[at];

		while (caller < above->count && above->slices[caller].end_ns < kept->end_ns)
			caller++;
		if (next->end_ns - kept->start_ns <= resolution_ns &&
		    (caller == above->count || next->end_ns <= above->slices[caller].end_ns))
			absorb(kept, next);
		else
			row->slices[++last] = *next;
	}
	row->settled = row->count = last + 1;
}

static void shrink(struct row *row)
{
	struct slice *smaller = realloc(row->slices, row->count * sizeof *smaller);

	if (smaller) {
		row->slices = smaller;
		row->capacity = row->count;
	}
}

size_t rows_merge(struct rows *rows, uint64_t resolution_ns, bool afresh)
{
	static const struct row nothing;
	size_t fewer = 0;

	for (size_t depth = 0; depth < rows->depth; depth++) {
		struct row *row = &rows->rows[depth];
		const size_t before = row->count;

		if (!before)
			continue;
		if (afresh)
			row->settled = 0;
		if (resolution_ns)
			merge_row(row, depth ? row - 1 : &nothing, resolution_ns);
		if (afresh)
			shrink(row);
		fewer += before - row->count;
	}
	return fewer;
}

void rows_free(struct rows *rows)
{
	for (size_t depth = 0; depth < rows->depth; depth++)
		free(rows->rows[depth].slices);
	free(rows->rows);
	*rows = (struct rows){ 0 };
}
