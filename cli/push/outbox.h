/* What waits to be sent, in order. It stays bounded while a store is down. */
#ifndef LUGE_CLI_PUSH_OUTBOX_H
#define LUGE_CLI_PUSH_OUTBOX_H

#include "cli/store/tables.h"

struct parcel {
	struct parcel *next;
	enum table_id table;
	struct buffer body;
	/* Of rows that have keys: those, and where each row ends in the body. */
	uint64_t *keys;
	size_t *ends;
	size_t row_count;
	size_t key_capacity;
	size_t end_capacity;
	/* Of a window. */
	uint64_t source;
	bool is_cumulative; /* so any later one of its source makes up for it */
	/* Of a window for Pyroscope. */
	uint64_t since_ns;
	uint64_t stamp_ns;
	struct buffer url;
	struct buffer state;
};

/* Starts zeroed. */
struct outbox {
	struct parcel *first;
	/* What was dropped to stay bounded. */
	uint64_t merged_windows;
	uint64_t lost_windows;
	uint64_t lost_slow_calls;
};

struct parcel *parcel_create(enum table_id table);

/* Ends a row that has been appended to the body. */
void parcel_end_row(struct parcel *parcel, uint64_t key);

/* Takes the parcel over, unless that is empty and so destroyed. May drop older ones. */
void outbox_add(struct outbox *outbox, struct parcel *parcel);

void outbox_remove_first(struct outbox *outbox);

#endif
