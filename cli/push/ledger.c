#include "cli/push/ledger.h"

#include "cli/core/memory.h"
#include "cli/input/input.h"
#include "cli/store/label_set.h"

#include <stdlib.h>
#include <string.h>

static struct trap trap = { .handler = fail_with_error };

struct ledger *ledger_create(uint64_t source)
{
	struct ledger *ledger = allocate(1, sizeof *ledger);

	ledger->totals[TOTAL_SOURCE] = source;
	pool_init(&ledger->pool, &trap);
	return ledger;
}

struct ledger_path *ledger_find(const struct ledger *ledger, uint64_t id)
{
	const uint32_t place = hash_map_get(&ledger->by_id, id);

	return place ? &ledger->paths[place - 1] : NULL;
}

void ledger_path_clear(struct ledger_path *path)
{
	memset(path->figures + FIGURE_CALLS, 0, (FIGURES - FIGURE_CALLS) * sizeof *path->figures);
	path->figures[FIGURE_MIN_NS] = UINT64_MAX;
}

struct ledger_path *ledger_path(struct ledger *ledger, uint64_t id)
{
	struct ledger_path *path = ledger_find(ledger, id);

	if (path)
		return path;
	ledger->paths = reserve(ledger->paths, &ledger->path_capacity, ledger->path_count + 1,
				sizeof *ledger->paths);
	path = &ledger->paths[ledger->path_count++];
	path->figures[FIGURE_PATH] = id;
	ledger_path_clear(path);
	hash_map_set(&ledger->pool, &ledger->by_id, id, (uint32_t)ledger->path_count);
	return path;
}

static size_t width_of(int figure)
{
	return figure == FIGURE_FLAGS ? 1 : sizeof(uint64_t);
}

void ledger_put(struct buffer *row, const struct ledger *ledger)
{
	buffer_append(row, ledger->labels.bytes, ledger->labels.size);
	buffer_append(row, ledger->totals, sizeof ledger->totals);
	for (int figure = 0; figure < FIGURES; figure++) {
		put_varint(row, ledger->path_count);
		for (size_t at = 0; at < ledger->path_count; at++)
			buffer_append(row, &ledger->paths[at].figures[figure], width_of(figure));
	}
	for (int field = 0; field < MARK_FIELDS; field++) {
		put_varint(row, ledger->mark_count);
		for (size_t at = 0; at < ledger->mark_count; at++)
			row_put_number(row, ledger->marks[at].fields[field]);
	}
}

static void take_labels(struct ledger *ledger, struct row_reader *rows)
{
	const uint8_t *start = rows->at;

	for (int own = 0; own < OWN_LABELS; own++)
		free(row_take_text(rows));
	for (size_t left = row_take_length(rows, 1); left; left--)
		free(row_take_text(rows));
	buffer_append(&ledger->labels, start, (size_t)(rows->at - start));
}

/* Returns `count`, or 0 if the array has another length. */
static size_t expect_length(struct row_reader *rows, size_t count)
{
	rows->is_cut |= row_take_length(rows, 1) != count;
	return rows->is_cut ? 0 : count;
}

void ledger_take(struct ledger *ledger, struct row_reader *rows)
{
	take_labels(ledger, rows);
	row_take(rows, ledger->totals, sizeof ledger->totals);
	for (size_t left = row_take_length(rows, sizeof(uint64_t)); left; left--)
		ledger_path(ledger, row_take_number(rows));
	for (int figure = FIGURE_CALLS; figure < FIGURES; figure++)
		for (size_t at = 0, count = expect_length(rows, ledger->path_count); at < count;
		     at++)
			row_take(rows, &ledger->paths[at].figures[figure], width_of(figure));
	ledger->mark_count = row_take_length(rows, sizeof *ledger->marks);
	ledger->marks = allocate(ledger->mark_count, sizeof *ledger->marks);
	for (int field = 0; field < MARK_FIELDS; field++) {
		const size_t count =
			field ? expect_length(rows, ledger->mark_count) : ledger->mark_count;

		for (size_t at = 0; at < count; at++)
			ledger->marks[at].fields[field] = row_take_number(rows);
	}
}

void ledger_destroy(struct ledger *ledger)
{
	buffer_free(&ledger->labels);
	pool_clear(&ledger->pool);
	free(ledger->paths);
	free(ledger->marks);
	free(ledger);
}
