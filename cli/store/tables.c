#include "cli/store/tables.h"

#include "common/path.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define LABEL_COLUMNS \
	"time DateTime, host String, program String, build String, labels Array(String), "

/* No type has a space or a comma in it. The SQL holds for ClickHouse 18.16 and for today's. */
static const struct {
	const char *name;
	const char *key;
	const char *columns;
	const char *engine;
} tables[TABLES] = {
	[TABLE_FUNCTIONS] = { "functions", "key",
			      "key UInt64, build String, name String, function UInt64, "
			      "symbol String, module String, module_build String, number UInt64, "
			      "address UInt64",
			      "ReplacingMergeTree ORDER BY key" },
	[TABLE_PATHS] = { "paths", "path", "path UInt64, parent UInt64, function UInt64",
			  "ReplacingMergeTree ORDER BY path" },
	/* A row can have megabytes, and a report wants few of them, which lie close in time. */
	[TABLE_WINDOWS] = { "windows", NULL,
			    LABEL_COLUMNS
			    "source UInt64, run UInt64, started_ns UInt64, ended_ns UInt64, "
			    "events UInt64, traced_ns UInt64, lost UInt64, unplaced_ns UInt64, "
			    "estimated_ns UInt64, late_ticks UInt64, longest_late_ns UInt64, "
			    "resolution_ns UInt64, event_cost_ps UInt64, has_waits UInt64, "
			    "blocks_read UInt64, blocks_missed UInt64, forgotten_stream UInt64, "
			    "path Array(UInt64), calls Array(UInt64), unfinished Array(Int64), "
			    "self_ns Array(UInt64), blocked_ns Array(UInt64), "
			    "preempted_ns Array(UInt64), min_ns Array(UInt64), max_ns "
			    "Array(UInt64), "
			    "flags Array(UInt8), "
			    "mark_stream Array(UInt64), mark_sequence Array(UInt64), "
			    "mark_events Array(UInt64), mark_ns Array(UInt64)",
			    "MergeTree PARTITION BY toYYYYMM(time) ORDER BY (ended_ns, source) "
			    "SETTINGS index_granularity = 32" },
	[TABLE_SLOW_CALLS] = { "slow_calls", "key",
			       LABEL_COLUMNS
			       "key UInt64, run UInt64, number UInt64, start_ns UInt64, "
			       "duration_ns UInt64, pid UInt64, tid UInt64, thread String, "
			       "function String, state String, history String, captured String, "
			       "marks Array(String), tree_name Array(String), tree_depth "
			       "Array(UInt64), "
			       "tree_calls Array(UInt64), tree_total_ns Array(UInt64), "
			       "tree_self_ns Array(UInt64), tree_blocked_ns Array(UInt64), "
			       "tree_preempted_ns Array(UInt64)",
			       "ReplacingMergeTree PARTITION BY toYYYYMM(time) ORDER BY key "
			       "SETTINGS index_granularity = 256" },
	[TABLE_LAYOUT] = { "layout", "version", "version UInt64",
			   "ReplacingMergeTree ORDER BY version" },
};

const char *table_name(enum table_id table)
{
	return tables[table].name;
}

const char *table_key(enum table_id table)
{
	return tables[table].key;
}

void table_add_columns(struct buffer *sql, enum table_id table, const char *first)
{
	const char *separator = "";

	for (const char *column = tables[table].columns; *column; column += strspn(column, ", ")) {
		const size_t size = strcspn(column, " ");

		if (*separator || !first ||
		    (size == strlen(first) && !memcmp(column, first, size))) {
			buffer_print(sql, "%s%.*s", separator, (int)size, column);
			separator = ", ";
		}
		column += strcspn(column, ",");
	}
}

enum outcome table_insert(struct clickhouse *store, enum table_id table, const struct buffer *rows)
{
	sql_add(store, "INSERT INTO %s (", tables[table].name);
	table_add_columns(&store->sql, table, NULL);
	sql_add(store, ")");
	return clickhouse_insert(store, rows);
}

enum outcome tables_check(struct clickhouse *store)
{
	sql_add(store, "SELECT max(version) FROM layout");

	enum outcome outcome = clickhouse_select(store);

	if (outcome)
		return outcome;

	const uint64_t version = row_take_number(&store->rows);

	outcome = clickhouse_check_rows(store);
	if (outcome || version == LAYOUT_VERSION)
		return outcome;
	store->lacks_table = !version;
	return exchange_failed(&store->connection, OUTCOME_REFUSED,
			       "has tables of layout %" PRIu64
			       ", and needs a newer luge: this one knows layout %d",
			       version, LAYOUT_VERSION);
}

enum outcome tables_check_all(struct clickhouse *store)
{
	sql_add(store, "SELECT count() FROM system.tables WHERE database = currentDatabase() "
		       "AND name IN ");
	for (int table = 0; table < TABLES; table++)
		sql_add(store, "%c'%s'", table ? ',' : '(', tables[table].name);
	sql_add(store, ")");

	const enum outcome outcome = clickhouse_select(store);

	store->lacks_table |= !outcome && row_take_number(&store->rows) < TABLES;
	return outcome;
}

/* The version comes last, so that a store which has one has all the tables. */
enum outcome tables_create(struct clickhouse *store)
{
	struct buffer row = { 0 };
	enum outcome outcome = OUTCOME_DONE;

	/* A user may have the right to make tables, and not to make the database. */
	sql_add(store, "SELECT 1");
	if (clickhouse_select(store))
		outcome = clickhouse_create_database(store);
	for (int table = 0; table < TABLES && !outcome; table++) {
		sql_add(store, "CREATE TABLE IF NOT EXISTS %s (%s) ENGINE = %s", tables[table].name,
			tables[table].columns, tables[table].engine);
		outcome = clickhouse_run(store);
	}
	row_put_number(&row, LAYOUT_VERSION);
	outcome = outcome ? outcome : table_insert(store, TABLE_LAYOUT, &row);
	buffer_free(&row);
	return outcome;
}

static uint64_t scramble(uint64_t bits)
{
	bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
	return bits ^ bits >> 31;
}

uint64_t id_of_number(uint64_t seed, uint64_t number)
{
	return scramble(scramble(seed + 0x9e3779b97f4a7c15) + number);
}

uint64_t id_of_text(uint64_t seed, const char *text)
{
	for (; *text; text++)
		seed = id_of_number(seed, (unsigned char)*text);
	return id_of_number(seed, 0);
}

bool symbol_is_address(const char *symbol, const char *module_path, uint64_t address)
{
	char text[300];

	snprintf(text, sizeof text, "%.255s+0x%" PRIx64, base_name(module_path), address);
	return !strcmp(symbol, text);
}
