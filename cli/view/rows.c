#include "cli/view/rows.h"

#include "cli/core/memory.h"
#include "reader/calls/visitor.h"

#include <stdlib.h>
#include <string.h>

struct tally tally_start(size_t label_count)
{
	return (struct tally){ allocate(label_count, sizeof(double)),
			       allocate(label_count, sizeof(uint32_t)), 0 };
}

void tally_free(struct tally *tally)
{
	free(tally->ns);
	free(tally->labels);
}

struct slice *rows_add(struct rows *rows, size_t depth)
{
	if (depth >= rows->depth) {
		rows->rows = reserve(rows->rows, &rows->capacity, depth + 1, sizeof *rows->rows);
		rows->depth = depth + 1;
	}

	struct row *row = &rows->rows[depth];

	if (row->count == row->capacity)
		row->slices =
			reserve(row->slices, &row->capacity, row->count + 1, sizeof *row->slices);
	return &row->slices[row->count++];
}

static inline void count_label(struct tally *tally, uint32_t label, double ns)
{
	if (tally->ns[label] == 0)
		tally->labels[tally->count++] = label;
	tally->ns[label] += ns;
}

/* Takes its members over. */
static inline void count_slice(struct tally *tally, struct row *row, const struct slice *slice)
{
	/* So that among coarse calls that show no time, the most frequent wins. */
	static const double least_ns = 1e-3;

	if (!slice_members(slice)) {
		count_label(tally, slice->label,
			    (double)slice->duration_ns + least_ns * (double)slice->calls);
		return;
	}
	for (size_t at = 0; at < slice->members->count; at++)
		count_label(tally, slice->members->items[at].label, slice->members->items[at].ns);
	row->member_count -= slice->members->count;
	free(slice->members);
}

static struct members *new_members(size_t count)
{
	struct members *members = allocate(1, sizeof *members + count * sizeof *members->items);

	members->count = count;
	return members;
}

/* One slice for all from `first` to before `end`. */
static struct slice join(struct tally *tally, struct row *row, const struct slice *first,
			 const struct slice *end)
{
	struct slice joined = { .start_ns = first->start_ns,
				.end_ns = end[-1].end_ns,
				.order = end[-1].order,
				.fineness = first->fineness };
	double most_ns = 0;

	for (const struct slice *slice = first; slice < end; slice++) {
		joined.duration_ns += slice->duration_ns;
		joined.calls += slice->calls;
		joined.flags |= slice->flags & CALL_COARSE;
		count_slice(tally, row, slice);
	}
	joined.members = tally->count > 1 ? new_members(tally->count) : NULL;
	row->member_count += joined.members ? tally->count : 0;
	while (tally->count) {
		const uint32_t label = tally->labels[--tally->count];

		if (tally->ns[label] > most_ns) {
			most_ns = tally->ns[label];
			joined.label = label;
		}
		if (joined.members)
			joined.members->items[tally->count] =
				(struct member){ label, (float)tally->ns[label] };
		tally->ns[label] = 0;
	}
	return joined;
}

size_t row_first_ending_from(const struct row *row, uint64_t ns)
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

/* A short slice may be the last of a long call. */
static inline bool stays_single(const struct slice *slice, uint64_t span_ns)
{
	return slice->stays_single ||
	       (slice->calls == 1 && slice->earlier_ns > span_ns && !(slice->flags & CALL_LEFT));
}

static void merge_row(struct row *row, const struct row *above, struct tally *tally,
		      uint64_t resolution_ns)
{
	size_t kept = row->settled ? row->settled - 1 : 0;
	const struct slice *last = &row->slices[row->count - 1];
	/* Past the end of the row above, it is a call that is still open. */
	size_t caller = row_first_ending_from(above, row->slices[kept].end_ns);

	for (const struct slice *first = &row->slices[kept], *end; first <= last; first = end) {
		while (caller < above->count && above->slices[caller].order < first->order)
			caller++;

		const uint64_t end_order =
			caller < above->count ? above->slices[caller].order : UINT64_MAX;
		const uint64_t span_ns = resolution_ns >> first->fineness;

		for (end = first + 1; end <= last && span_ns; end++)
			if (end->end_ns - first->start_ns > span_ns || end->order > end_order ||
			    end->fineness != first->fineness || stays_single(first, span_ns) ||
			    stays_single(end, span_ns))
				break;
		row->slices[kept++] = end - first > 1 ? join(tally, row, first, end) : *first;
	}
	row->settled = row->count = kept;
}

static void shrink(struct row *row)
{
	struct slice *smaller = realloc(row->slices, row->count * sizeof *smaller);

	if (smaller) {
		row->slices = smaller;
		row->capacity = row->count;
	}
}

void rows_merge(struct rows *rows, struct tally *tally, uint64_t resolution_ns, bool afresh)
{
	static const struct row nothing;

	for (size_t depth = 0; depth < rows->depth; depth++) {
		struct row *row = &rows->rows[depth];

		if (afresh)
			row->settled = 0;
		if (row->settled == row->count)
			continue;
		if (resolution_ns)
			merge_row(row, depth ? row - 1 : &nothing, tally, resolution_ns);
		if (afresh && row->count)
			shrink(row);
	}
}

size_t rows_size(const struct rows *rows)
{
	size_t size = 0;

	for (size_t depth = 0; depth < rows->depth; depth++)
		size += rows->rows[depth].count * sizeof(struct slice) +
			rows->rows[depth].member_count * sizeof(struct member);
	return size;
}

struct rows rows_copy(const struct rows *rows)
{
	struct rows copy = { 0 };

	for (size_t depth = 0; depth < rows->depth; depth++) {
		for (size_t at = 0; at < rows->rows[depth].count; at++) {
			const struct members *members =
				slice_members(&rows->rows[depth].slices[at]);
			struct slice *slice = rows_add(&copy, depth);

			*slice = rows->rows[depth].slices[at];
			if (!members)
				continue;
			slice->members = new_members(members->count);
			memcpy(slice->members->items, members->items,
			       members->count * sizeof *members->items);
			copy.rows[depth].member_count += members->count;
		}
	}
	return copy;
}

void rows_free(struct rows *rows)
{
	for (struct row *row = rows->rows; row && row < rows->rows + rows->depth; row++) {
		for (size_t at = 0; at < row->count; at++)
			if (row->slices[at].calls > 1)
				free(row->slices[at].members);
		free(row->slices);
	}
	free(rows->rows);
	*rows = (struct rows){ 0 };
}
