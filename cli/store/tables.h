/* The tables in ClickHouse. docs/fleet.md is the specification. A released layout never changes. */
#ifndef LUGE_CLI_STORE_TABLES_H
#define LUGE_CLI_STORE_TABLES_H

#include "cli/store/clickhouse.h"

enum { LAYOUT_VERSION = 1 };

enum table_id {
	TABLE_FUNCTIONS,
	TABLE_PATHS,
	TABLE_WINDOWS,
	TABLE_SLOW_CALLS,
	TABLE_LAYOUT,
	TABLES
};

/* The columns of `windows` after its labels: these numbers, then an array for each figure of a
 * path, then one for each of a bookmark. */
enum total {
	TOTAL_SOURCE,
	TOTAL_RUN,
	TOTAL_STARTED_NS,
	TOTAL_ENDED_NS,
	TOTAL_EVENTS,
	TOTAL_TRACED_NS,
	TOTAL_LOST,
	TOTAL_UNPLACED_NS,
	TOTAL_ESTIMATED_NS,
	TOTAL_LATE_TICKS,
	TOTAL_LONGEST_LATE_NS,
	TOTAL_RESOLUTION_NS,
	TOTAL_EVENT_COST_PS,
	TOTAL_HAS_WAITS,
	TOTAL_BLOCKS_READ,
	TOTAL_BLOCKS_MISSED,
	TOTAL_FORGOTTEN_STREAM,
	TOTALS,
};

enum figure {
	FIGURE_PATH,
	FIGURE_CALLS,
	FIGURE_UNFINISHED, /* signed */
	FIGURE_SELF_NS,
	FIGURE_BLOCKED_NS,
	FIGURE_PREEMPTED_NS,
	FIGURE_MIN_NS,
	FIGURE_MAX_NS,
	FIGURE_FLAGS, /* one byte wide */
	FIGURES,
};

enum { MARK_STREAM, MARK_SEQUENCE, MARK_EVENTS, MARK_NS, MARK_FIELDS };

enum path_flag { PATH_COARSE = 1, PATH_THROTTLED = 2 };

const char *table_name(enum table_id table);

/* The column that tells a row from all others; not for `windows`. */
const char *table_key(enum table_id table);

/* Appends the names of the columns, with commas between them, from the one named `first` on, or
 * all for NULL. */
void table_add_columns(struct buffer *sql, enum table_id table, const char *first);

enum outcome table_insert(struct clickhouse *store, enum table_id table, const struct buffer *rows);

/* Whether this luge can use the tables. `store->lacks_table` says if there are none. */
enum outcome tables_check(struct clickhouse *store);

/* Sets `store->lacks_table` if one of them has been dropped. */
enum outcome tables_check_all(struct clickhouse *store);

/* Makes the database and those of the tables that are missing. */
enum outcome tables_create(struct clickhouse *store);

/* Ids, which are the same on every host. `seed` is 0, or the id of what comes before. */
uint64_t id_of_number(uint64_t seed, uint64_t number);
uint64_t id_of_text(uint64_t seed, const char *text);

/* Whether the symbol is the reader's stand-in for a function that has none: "module+0x1234". */
bool symbol_is_address(const char *symbol, const char *module_path, uint64_t address);

#endif
