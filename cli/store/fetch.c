/* A window holds its source's sums since the run began. So a period is the last window in it less
 * the last before it, and it does not matter how many others there are, or how often each stands.
 */
#include "cli/store/fetch.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/store/dates.h"
#include "reader/base/order.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { PATIENCE_S = 600, SHORTEST_BUILD_PREFIX = 7, VALUES_SHOWN = 8, BUILDS_PREFERRED = 50 };

struct fetch {
	struct clickhouse store;
	const struct store_selection *selection;
	struct fetched result;
	struct buffer builds; /* those selected, as a list in SQL */
};

static void insist(const struct fetch *fetch, enum outcome outcome)
{
	if (outcome)
		fail("%s", fetch->store.connection.problem);
}

static struct row_reader *ask(struct fetch *fetch)
{
	insist(fetch, clickhouse_select(&fetch->store));
	return &fetch->store.rows;
}

static void end_answer(struct fetch *fetch)
{
	insist(fetch, clickhouse_check_rows(&fetch->store));
}

/* Only a hash can be abridged: build=9e9e017 is not "9e9e017-dirty", nor 20270104 "202701041". */
static void add_label_test(struct buffer *sql, const struct label *label)
{
	const size_t size = strlen(label->value);
	char *pair = format_text("%s=%s", label->name, label->value);

	if (label->own == OWN_LABELS)
		buffer_print(sql, "has(labels, ");
	else if (label->own == LABEL_BUILD && size >= SHORTEST_BUILD_PREFIX &&
		 strspn(label->value, "0123456789abcdef") == size)
		buffer_print(
			sql,
			"(if(match(build, '^[0-9a-f]{16,}$'), substring(build, 1, %zu), build) = ",
			size);
	else
		buffer_print(sql, "(%s = ", own_label_names[label->own]);
	sql_add_text(sql, label->own == OWN_LABELS ? pair : label->value);
	buffer_print(sql, ")");
	free(pair);
}

/* For the labels of one name, or for all if that is NULL. */
static void add_labels_test(struct buffer *sql, const struct label_set *set, const char *name)
{
	buffer_print(sql, "1");
	for (const struct label *first = set->items; first < set->items + set->count; first++) {
		if (label_set_find(set, first->name) != first || (name && first->name != name))
			continue;
		for (const struct label *same = first; same < set->items + set->count; same++) {
			if (strcmp(same->name, first->name) != 0)
				continue;
			buffer_print(sql, same == first ? " AND (" : " OR ");
			add_label_test(sql, same);
		}
		buffer_print(sql, ")");
	}
}

/* A table of each source's last window, in which `is_last` is 1, and of the one to take from it. */
static void add_chosen_windows(struct fetch *fetch, const char *columns)
{
	const struct store_selection *selection = fetch->selection;
	struct clickhouse *store = &fetch->store;

	sql_add(store,
		"(SELECT source, ended_ns, ended_ns > %" PRIu64 " AS is_last, %s FROM windows "
		"PREWHERE (ended_ns, source) GLOBAL IN (SELECT arrayJoin([last_ns, before_ns]), "
		"source "
		"FROM (SELECT source, maxIf(ended_ns, ",
		selection->from_ns, columns);
	add_labels_test(&store->sql, &selection->labels, NULL);
	sql_add(store,
		") AS last_ns, maxIf(ended_ns, ended_ns <= %" PRIu64 ") AS before_ns FROM windows "
		"WHERE ended_ns <= %" PRIu64 " GROUP BY source HAVING last_ns > %" PRIu64 ")) "
		"LIMIT 1 BY source, ended_ns)",
		selection->from_ns, selection->to_ns ? selection->to_ns : UINT64_MAX,
		selection->from_ns);
}

/* A sum can have fallen a little, as the rate of a run's clock becomes better known. */
static void add_growth(struct fetch *fetch, const char *column)
{
	if (fetch->selection->from_ns)
		sql_add(&fetch->store,
			", greatest(sum(toInt64(%s) * (2 * is_last - 1)), toInt64(0))", column);
	else
		sql_add(&fetch->store, ", sum(%s)", column);
}

static void fail_unless_label_is_known(struct fetch *fetch, const struct label *label)
{
	struct clickhouse *store = &fetch->store;
	struct buffer values = { 0 };

	sql_add(store, "SELECT count() FROM windows WHERE ");
	add_labels_test(&store->sql, &fetch->selection->labels, label->name);
	if (row_take_number(ask(fetch)))
		return;

	char *prefix = format_text("%s=", label->name);

	if (label->own < OWN_LABELS) {
		sql_add(store, "SELECT %s AS seen FROM windows", own_label_names[label->own]);
	} else {
		sql_add(store,
			"SELECT substring(label, %zu) AS seen FROM windows ARRAY JOIN labels AS "
			"label "
			"WHERE substring(label, 1, %zu) = ",
			strlen(prefix) + 1, strlen(prefix));
		sql_add_text(&store->sql, prefix);
	}
	sql_add(store, " GROUP BY seen ORDER BY max(ended_ns) DESC LIMIT %d", VALUES_SHOWN);
	for (struct row_reader *rows = ask(fetch); rows->left;) {
		char *value = row_take_text(rows);

		buffer_print(&values, "%s%s", values.size ? ", " : "", value);
		free(value);
	}
	if (!values.size)
		fail("no run in %s has a label '%s'", store->connection.address->shown,
		     label->name);
	fail("no run in %s has %s=%s; the latest values are %s", store->connection.address->shown,
	     label->name, label->value, buffer_text(&values));
}

static _Noreturn void explain_nothing(struct fetch *fetch)
{
	const struct label_set *labels = &fetch->selection->labels;
	const char *name = fetch->store.connection.address->shown;

	for (const struct label *label = labels->items; label < labels->items + labels->count;
	     label++)
		if (label_set_find(labels, label->name) == label)
			fail_unless_label_is_known(fetch, label);
	sql_add(&fetch->store, "SELECT min(ended_ns), max(ended_ns) FROM windows WHERE ");
	add_labels_test(&fetch->store.sql, labels, NULL);

	struct row_reader *rows = ask(fetch);
	const uint64_t first_ns = row_take_number(rows);
	const uint64_t last_ns = row_take_number(rows);

	if (!last_ns && labels->count)
		fail("no run in %s has all of those labels", name);
	if (!last_ns)
		fail("%s holds no run yet; send some with 'luge push'", name);
	fail("no window in %s ends between --from and --to; the first%s ends at %s, and the last "
	     "at %s",
	     name, labels->count ? " with those labels" : "", show_date(first_ns).text,
	     show_date(last_ns).text);
}

static void take_builds(struct fetch *fetch, struct row_reader *rows)
{
	buffer_print(&fetch->builds, "(''");
	for (size_t left = row_take_length(rows, 1); left; left--) {
		char *build = row_take_text(rows);

		buffer_print(&fetch->builds, ", ");
		sql_add_text(&fetch->builds, build);
		free(build);
	}
	buffer_print(&fetch->builds, ")");
}

/* `lost` is of a whole file, which can have several sources. So the sums go by run first. */
static void fetch_totals(struct fetch *fetch)
{
	static const char *const summed[] = { "unplaced_ns", "estimated_ns", "late_ticks",
					      "blocks_read", "blocks_missed" };
	static const enum total order[] = {
		TOTAL_STARTED_NS,    TOTAL_ENDED_NS,    TOTAL_LONGEST_LATE_NS, TOTAL_RESOLUTION_NS,
		TOTAL_EVENT_COST_PS, TOTAL_LOST,        TOTAL_UNPLACED_NS,     TOTAL_ESTIMATED_NS,
		TOTAL_LATE_TICKS,    TOTAL_BLOCKS_READ, TOTAL_BLOCKS_MISSED
	};
	struct clickhouse *store = &fetch->store;
	struct fetched *result = &fetch->result;

	sql_add(store, "SELECT count(), uniqExactArray(hosts), sum(waited), countIf(before), "
		       "toUInt64(sum(traced) >= 9e18), min(if(before, since, began)), max(ended), "
		       "max(late), max(resolution), max(cost), sum(missing)");
	for (size_t at = 0; at < sizeof summed / sizeof *summed; at++)
		sql_add(store, ", sum(all_%s)", summed[at]);
	sql_add(store,
		", arraySlice(groupUniqArrayArray(builds), 1, %d) FROM (SELECT "
		"groupUniqArrayIf(host, is_last) AS hosts, groupUniqArrayIf(build, is_last) AS "
		"builds, "
		"min(has_waits) AS waited, max(NOT is_last) AS before, "
		"sum(toFloat64(traced_ns) * (2 * is_last - 1)) AS traced, min(started_ns) AS "
		"began, "
		"min(ended_ns) AS since, max(ended_ns) AS ended, max(longest_late_ns) AS late, "
		"max(resolution_ns) AS resolution, max(event_cost_ps) AS cost, "
		"max(lost) - maxIf(lost, NOT is_last) AS missing",
		BUILDS_PREFERRED);
	for (size_t at = 0; at < sizeof summed / sizeof *summed; at++) {
		add_growth(fetch, summed[at]);
		sql_add(store, " AS all_%s", summed[at]);
	}
	sql_add(store, " FROM ");
	add_chosen_windows(fetch, "run, host, build, started_ns, traced_ns, lost, unplaced_ns, "
				  "estimated_ns, late_ticks, longest_late_ns, resolution_ns, "
				  "event_cost_ps, has_waits, blocks_read, blocks_missed");
	sql_add(store, " GROUP BY run)");

	struct row_reader *rows = ask(fetch);

	result->runs = row_take_number(rows);
	if (!result->runs)
		explain_nothing(fetch);
	result->hosts = row_take_number(rows);
	result->runs_with_waits = row_take_number(rows);
	result->runs_begun_earlier = row_take_number(rows);
	if (row_take_number(rows))
		fail("the selected threads ran for over 285 years in all, which is more than luge "
		     "can "
		     "add up; select less with --from or --label");
	for (size_t at = 0; at < sizeof order / sizeof *order; at++)
		result->totals[order[at]] = row_take_number(rows);
	take_builds(fetch, rows);
	end_answer(fetch);
}

static void fetch_sums(struct fetch *fetch)
{
	struct clickhouse *store = &fetch->store;
	struct fetched *result = &fetch->result;
	struct buffer arrays = { 0 };

	buffer_print(&arrays, "path, calls, unfinished, self_ns, blocked_ns, preempted_ns, min_ns, "
			      "max_ns, flags");
	sql_add(store, "SELECT path");
	add_growth(fetch, "calls");
	sql_add(store, fetch->selection->from_ns ? ", sum(unfinished * (2 * is_last - 1))"
						 : ", sum(unfinished)");
	add_growth(fetch, "self_ns");
	add_growth(fetch, "blocked_ns");
	add_growth(fetch, "preempted_ns");
	sql_add(store, ", min(min_ns), max(max_ns), toUInt64(groupBitOr(flags)) FROM ");
	add_chosen_windows(fetch, buffer_text(&arrays));
	sql_add(store, " ARRAY JOIN %s GROUP BY path ORDER BY path", buffer_text(&arrays));
	buffer_free(&arrays);

	struct row_reader *rows = ask(fetch);

	result->path_count = rows->left / sizeof result->paths->figures;
	result->paths = allocate(result->path_count, sizeof *result->paths);
	for (size_t at = 0; at < result->path_count; at++)
		for (int figure = 0; figure < FIGURES; figure++)
			result->paths[at].figures[figure] = row_take_number(rows);
	end_answer(fetch);
}

/* For a number, or a struct that begins with one. */
static int compare_ids(const void *left, const void *right)
{
	return order_of(*(const uint64_t *)left, *(const uint64_t *)right);
}

struct fetched_path *fetched_path_of(const struct fetched *fetched, uint64_t id)
{
	return bsearch(&id, fetched->paths, fetched->path_count, sizeof *fetched->paths,
		       compare_ids);
}

static void fetch_parents(struct fetch *fetch, const uint64_t *ids, size_t count)
{
	sql_add(&fetch->store, "SELECT path, parent, function FROM paths WHERE path IN ");
	sql_add_numbers(&fetch->store.sql, ids, count);
	sql_add(&fetch->store, " LIMIT 1 BY path");
	for (struct row_reader *rows = ask(fetch); rows->left;) {
		struct fetched_path *path = fetched_path_of(&fetch->result, row_take_number(rows));
		const uint64_t parent = row_take_number(rows);
		const uint64_t function = row_take_number(rows);

		if (path) {
			path->parent = parent;
			path->function = function;
			path->is_named = true;
		}
	}
	end_answer(fetch);
}

/* A function has a row for each build. Its source line is to come from one that is selected. */
static void fetch_functions(struct fetch *fetch, const uint64_t *ids, size_t count)
{
	struct clickhouse *store = &fetch->store;
	struct fetched *result = &fetch->result;

	sql_add(store, "SELECT ");
	table_add_columns(&store->sql, TABLE_FUNCTIONS, "function");
	sql_add(store, " FROM functions WHERE function IN ");
	sql_add_numbers(&store->sql, ids, count);
	sql_add(store, " ORDER BY build IN %s DESC, build, module LIMIT 1 BY function",
		buffer_text(&fetch->builds));
	for (struct row_reader *rows = ask(fetch); rows->left && count; count--) {
		struct fetched_function *function = &result->functions[result->function_count++];

		function->id = row_take_number(rows);
		function->symbol = row_take_text(rows);
		function->module = row_take_text(rows);
		function->module_build = row_take_text(rows);
		function->number = row_take_number(rows);
		function->address = row_take_number(rows);
	}
	end_answer(fetch);
}

static void fetch_names(struct fetch *fetch)
{
	struct fetched *result = &fetch->result;
	uint64_t *ids = allocate(result->path_count, sizeof *ids);
	size_t count = 0;

	for (size_t at = 0; at < result->path_count; at++)
		ids[at] = result->paths[at].figures[FIGURE_PATH];
	for (size_t at = 0; at < result->path_count; at += NUMBERS_IN_QUERY)
		fetch_parents(fetch, ids + at, least(result->path_count - at, NUMBERS_IN_QUERY));
	for (size_t at = 0; at < result->path_count; at++)
		ids[at] = result->paths[at].function;
	qsort(ids, result->path_count, sizeof *ids, compare_ids);
	for (size_t at = 0; at < result->path_count; at++)
		if (!count || ids[at] != ids[count - 1])
			ids[count++] = ids[at];
	result->functions = allocate(count, sizeof *result->functions);
	for (size_t at = 0; at < count; at += NUMBERS_IN_QUERY)
		fetch_functions(fetch, ids + at, least(count - at, NUMBERS_IN_QUERY));
	free(ids);
}

struct fetched store_fetch(const struct address *address, const struct store_selection *selection)
{
	struct fetch fetch = { .store = { .connection.address = address, .patience_s = PATIENCE_S },
			       .selection = selection };
	const enum outcome outcome = tables_check(&fetch.store);

	if (fetch.store.lacks_table)
		fail("%s has no tables of luge's; 'luge push' makes them", address->shown);
	insist(&fetch, outcome);
	fetch_totals(&fetch);
	fetch_sums(&fetch);
	fetch_names(&fetch);
	buffer_free(&fetch.builds);
	clickhouse_free(&fetch.store);
	return fetch.result;
}

void fetched_free(struct fetched *fetched)
{
	for (size_t at = 0; at < fetched->function_count; at++) {
		free(fetched->functions[at].symbol);
		free(fetched->functions[at].module);
		free(fetched->functions[at].module_build);
	}
	free(fetched->functions);
	free(fetched->paths);
}
