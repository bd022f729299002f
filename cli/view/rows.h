/* The slices of one thread, a row for each depth, and how they are merged to take less room. */
#ifndef LUGE_CLI_VIEW_ROWS_H
#define LUGE_CLI_VIEW_ROWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct member {
	uint32_t label;
	float ns; /* only ever compared */
};

/* The labels in a merged slice, if it has several. */
struct members {
	size_t count;
	struct member items[];
};

/* One call, or several that were merged. */
struct slice {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t duration_ns; /* the sum of its calls', less the runtime's pauses */
	uint64_t calls;
	/* Counts the thread's slices as they end. Times cannot say which is whose caller, since
	 * coarse calls share them. */
	uint64_t order;
	union {
		uint64_t earlier_ns;     /* of one call */
		struct members *members; /* of several; may be NULL */
	};
	uint32_t label;   /* of several calls, the one that took most time */
	uint16_t flags;   /* enum call_flag */
	uint8_t fineness; /* it is merged at a resolution that is halved so many times */
	bool stays_single;
};

struct row {
	struct slice *slices; /* in order of time */
	size_t count;
	size_t capacity;
	size_t settled; /* rows_merge() has seen so many */
	size_t member_count;
};

/* All zero is empty. */
struct rows {
	struct row *rows;
	size_t depth;
	size_t capacity;
};

/* Room to add up the time of each label in. */
struct tally {
	double *ns; /* by label; 0 between uses */
	uint32_t *labels;
	size_t count;
};

struct tally tally_start(size_t label_count);
void tally_free(struct tally *tally);

/* Returns a slice to fill in. They are added as they end, so a callee before its caller. */
struct slice *rows_add(struct rows *rows, size_t depth);

/* Merges neighbours that lie within one slice of the row above and together span no more than
 * `resolution_ns`, so every slice stays inside its caller's. Looks only at what was added since the
 * last time, unless `afresh`, which also gives back spare memory. */
void rows_merge(struct rows *rows, struct tally *tally, uint64_t resolution_ns, bool afresh);

/* The memory that the slices take. */
size_t rows_size(const struct rows *rows);

size_t row_first_ending_from(const struct row *row, uint64_t ns);

struct rows rows_copy(const struct rows *rows);
void rows_free(struct rows *rows);

static inline const struct members *slice_members(const struct slice *slice)
{
	return slice->calls > 1 ? slice->members : NULL;
}

#endif
