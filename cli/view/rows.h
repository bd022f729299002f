/* The slices of one thread, a row for each depth, and how they are merged to take less room. */
#ifndef LUGE_CLI_VIEW_ROWS_H
#define LUGE_CLI_VIEW_ROWS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One call, or several that were merged. */
struct slice {
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t calls;
	uint64_t lead_ns; /* by how much `label` outweighs the others among them */
	uint32_t label;
	bool is_unfinished;
};

struct row {
	struct slice *slices; /* in order of time */
	size_t count;
	size_t capacity;
	size_t settled; /* rows_merge() has seen so many */
};

/* All zero is empty. */
struct rows {
	struct row *rows;
	size_t depth;
	size_t capacity;
};

/* Slices are added as they end, so a callee before its caller. */
void rows_add(struct rows *rows, size_t depth, struct slice slice);

/* Merges neighbours that lie within one slice of the row above and together span no more than
 * `resolution_ns`, so every slice stays inside its caller's. Looks only at what was added since the
 * last time, unless `afresh`, which also gives back spare memory. Returns how many fewer there are.
 */
size_t rows_merge(struct rows *rows, uint64_t resolution_ns, bool afresh);

void rows_free(struct rows *rows);

#endif
