/* The calls that tripped `when`, as rows of `slow_calls`. */
#ifndef LUGE_CLI_PUSH_SLOW_ROWS_H
#define LUGE_CLI_PUSH_SLOW_ROWS_H

#include "cli/push/outbox.h"
#include "cli/push/sources.h"
#include "reader/calls/walker.h"

struct packed_call {
	uint64_t number;
	uint64_t key;
};

/* What has been packed of one run. Starts zeroed. */
struct slow_memory {
	struct packed_call *calls; /* those that the file listed last time, by number */
	size_t count;
	uint64_t seen;   /* different calls, in all */
	bool is_doubted; /* so all are packed again, and the store is asked which it lacks */
};

/* Packs the listed calls that are new, and those that have gone on since, and hands each parcel
 * over to `post`. There must be a source. */
void slow_rows_pack(struct walker *walker, const struct sources *sources,
		    struct slow_memory *memory, void (*post)(void *context, struct parcel *parcel),
		    void *context);

#endif
