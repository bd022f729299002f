/* A window is one row, so it arrives whole or not at all, and the names that it needs go ahead of
 * it. Any row may stand twice. */
#include "cli/push/to_clickhouse.h"

#include "cli/core/memory.h"
#include "cli/input/input.h"
#include "reader/base/order.h"

#include <inttypes.h>
#include <stdlib.h>

struct clickhouse_target {
	struct target target;
	struct clickhouse store;
};

static struct clickhouse *store_of(struct target *target)
{
	return &((struct clickhouse_target *)target)->store;
}

static enum outcome prepare(struct target *target)
{
	struct clickhouse *store = store_of(target);
	enum outcome outcome = tables_check(store);

	outcome = outcome ? outcome : tables_check_all(store);
	return store->lacks_table ? tables_create(store) : outcome;
}

static enum outcome recall(struct target *target, struct ledger *ledger, uint64_t started_ns)
{
	struct clickhouse *store = store_of(target);
	const uint64_t source = ledger->totals[TOTAL_SOURCE];

	sql_add(store,
		"SELECT max(ended_ns) FROM windows WHERE ended_ns > %" PRIu64
		" AND source = %" PRIu64,
		started_ns, source);

	enum outcome outcome = clickhouse_select(store);
	const uint64_t ended_ns = row_take_number(&store->rows);

	if (!outcome && ended_ns) {
		sql_add(store, "SELECT ");
		table_add_columns(&store->sql, TABLE_WINDOWS, "host");
		sql_add(store,
			" FROM windows PREWHERE ended_ns = %" PRIu64 " AND source = %" PRIu64
			" LIMIT 1",
			ended_ns, source);
		outcome = clickhouse_select(store);
		ledger_take(ledger, &store->rows);
	}
	return outcome ? outcome : clickhouse_check_rows(store);
}

static void add_function(struct parcel *parcel, const struct window *window, uint32_t function)
{
	const struct trace_function *own = &window->trace->functions[function];
	const struct trace_module *module = &window->trace->modules[own->module];
	const char *build = window->source->own[LABEL_BUILD];
	char *module_build = module_build_text(module);
	const uint64_t id = window->function_ids[function];
	const uint64_t key = id_of_text(id_of_text(id, build), module_build);
	struct buffer *row = &parcel->body;

	row_put_number(row, key);
	row_put_text(row, build);
	row_put_text(row, function_name(window->trace, function));
	row_put_number(row, id);
	row_put_text(row, own->symbol);
	row_put_text(row, module->path);
	row_put_text(row, module_build);
	row_put_number(row, own->number);
	row_put_number(row, own->address);
	parcel_end_row(parcel, key);
	free(module_build);
}

static void pack_names(struct outbox *outbox, const struct window *window)
{
	const struct ledger *ledger = window->ledger;
	struct parcel *functions = parcel_create(TABLE_FUNCTIONS);
	struct parcel *paths = parcel_create(TABLE_PATHS);
	bool *is_added = allocate(window->trace->function_count, sizeof *is_added);

	for (struct ledger_path *path = ledger->paths; path < ledger->paths + ledger->path_count;
	     path++) {
		const bool is_real = path->function >= FIRST_REAL_FUNCTION;

		if (path->is_named || !path->is_current)
			continue;
		if (is_real && !is_added[path->function])
			add_function(functions, window, path->function);
		is_added[path->function] = path->is_named = true;
		row_put_number(&paths->body, path->figures[FIGURE_PATH]);
		row_put_number(&paths->body, path->parent);
		row_put_number(&paths->body,
			       is_real ? window->function_ids[path->function] : path->function);
		parcel_end_row(paths, path->figures[FIGURE_PATH]);
	}
	outbox_add(outbox, functions);
	outbox_add(outbox, paths);
	free(is_added);
}

/* Names can be due without news, should the store have lost them. */
static void pack(struct target *target, const struct window *window)
{
	if (window->ids)
		pack_names(&target->outbox, window);
	if (!window->has_news)
		return;

	struct parcel *parcel = parcel_create(TABLE_WINDOWS);

	parcel->source = window->source->id;
	parcel->is_cumulative = true;
	row_put_time(&parcel->body, window->ledger->totals[TOTAL_ENDED_NS]);
	ledger_put(&parcel->body, window->ledger);
	outbox_add(&target->outbox, parcel);
}

static int compare_keys(const void *left, const void *right)
{
	return order_of(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Of some rows of the parcel, inserts those that the store lacks. A thousand hosts have much the
 * same names, and only the first need send them. */
static enum outcome insert_missing(struct target *target, const struct parcel *parcel, size_t first,
				   size_t count)
{
	struct clickhouse *store = store_of(target);
	const char *key = table_key(parcel->table);
	struct buffer missing = { 0 };
	size_t missing_count = 0;

	sql_add(store, "SELECT DISTINCT %s FROM %s WHERE %s IN ", key, table_name(parcel->table),
		key);
	sql_add_numbers(&store->sql, parcel->keys + first, count);
	sql_add(store, " ORDER BY %s", key);

	enum outcome outcome = clickhouse_select(store);
	const struct row_reader known = store->rows;

	for (size_t at = first; !outcome && at < first + count; at++) {
		const size_t start = at ? parcel->ends[at - 1] : 0;

		if (bsearch(&parcel->keys[at], known.at, known.left / sizeof(uint64_t),
			    sizeof(uint64_t), compare_keys))
			continue;
		buffer_append(&missing, parcel->body.bytes + start, parcel->ends[at] - start);
		missing_count++;
	}
	if (missing_count)
		outcome = table_insert(store, parcel->table, &missing);
	if (!outcome && parcel->table == TABLE_SLOW_CALLS)
		target->sent_slow_calls += missing_count;
	buffer_free(&missing);
	return outcome;
}

static enum outcome deliver(struct target *target, const struct parcel *parcel)
{
	enum outcome outcome = OUTCOME_DONE;

	if (parcel->table == TABLE_WINDOWS) {
		outcome = table_insert(store_of(target), parcel->table, &parcel->body);
		target->sent_windows += !outcome;
	}
	for (size_t at = 0; at < parcel->row_count && !outcome; at += NUMBERS_IN_QUERY)
		outcome = insert_missing(target, parcel, at,
					 least(parcel->row_count - at, NUMBERS_IN_QUERY));
	return outcome;
}

static void destroy(struct target *target)
{
	clickhouse_free(store_of(target));
	free(target);
}

struct target *clickhouse_target(const struct address *address)
{
	struct clickhouse_target *own = allocate(1, sizeof *own);

	own->store =
		(struct clickhouse){ .connection.address = address, .patience_s = PUSH_PATIENCE_S };
	own->target = (struct target){ .connection = &own->store.connection,
				       .takes_slow_calls = true,
				       .prepare = prepare,
				       .recall = recall,
				       .pack = pack,
				       .deliver = deliver,
				       .destroy = destroy };
	return &own->target;
}
