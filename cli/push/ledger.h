/* A source's sums since its run began, and how far its events have been read. That is all that a
 * row of `windows` holds, so a push can go on from any such row. */
#ifndef LUGE_CLI_PUSH_LEDGER_H
#define LUGE_CLI_PUSH_LEDGER_H

#include "cli/store/tables.h"
#include "reader/base/hash_map.h"

struct ledger_path {
	uint64_t figures[FIGURES];
	bool is_named; /* its name is in the store, or on its way */
	/* Until the next window: whether it was in this one's trace, and if so as what. */
	bool is_current;
	uint64_t parent;
	uint32_t function;
	/* As they were before this window. */
	uint64_t earlier_self_ns;
	uint64_t earlier_waited_ns;
};

struct ledger_mark {
	uint64_t fields[MARK_FIELDS];
};

struct ledger {
	struct ledger *next; /* these two are for its owner */
	bool is_in_use;
	struct buffer labels; /* as source_put_labels() has them */
	uint64_t totals[TOTALS];
	struct ledger_path *paths;
	size_t path_count;
	size_t path_capacity;
	struct ledger_mark *marks; /* by stream */
	size_t mark_count;
	struct hash_map by_id; /* an index into `paths`, plus one */
	struct pool pool;      /* of that map */
};

struct ledger *ledger_create(uint64_t source);

/* NULL if it has none. */
struct ledger_path *ledger_find(const struct ledger *ledger, uint64_t id);

/* The same, but adds a blank one. The others may move. */
struct ledger_path *ledger_path(struct ledger *ledger, uint64_t id);

void ledger_path_clear(struct ledger_path *path);

/* Appends the columns of `windows` from `host` on. */
void ledger_put(struct buffer *row, const struct ledger *ledger);

/* Fills a new ledger from those columns. Leaves `rows->is_cut` set if they are not whole. */
void ledger_take(struct ledger *ledger, struct row_reader *rows);

void ledger_destroy(struct ledger *ledger);

#endif
