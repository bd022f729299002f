#include "runtime/store/table.h"

#include "runtime/port/os.h"
#include "runtime/store/arena.h"

#include <unistd.h>

enum { NS_BETWEEN_TRIES = 100 * 1000 * 1000 };

static size_t part_size(unsigned part)
{
	return (size_t)getpagesize() << part;
}

void luge_table_open(struct luge_table *table)
{
	uint64_t end = 0;

	for (unsigned part = 0; part < LUGE_TABLE_PARTS; part++) {
		end += (part_size(part) - sizeof(struct luge_table_chunk)) / table->row_size;
		table->ends[part] = (uint32_t)end;
		table->parts[part] = NULL;
	}
	if (table->most_rows > end)
		table->most_rows = (uint32_t)end;
}

static void unmap(void *pages, size_t size)
{
	luge_unmap_to_blank(pages, size);
	munmap(pages, size);
}

void luge_table_close(struct luge_table *table)
{
	for (unsigned part = 0; part < LUGE_TABLE_PARTS; part++)
		if (table->parts[part])
			unmap(atomic_exchange(&table->parts[part], NULL), part_size(part));
}

uint32_t luge_table_count(const struct luge_table *table)
{
	const uint32_t rows = table->place->rows;

	return rows < table->most_rows ? rows : table->most_rows;
}

/* Makes the part if no process has. */
static enum luge_loss map_part(struct luge_table *table, unsigned part)
{
	if (table->parts[part])
		return LUGE_LOSS_NONE;

	const size_t size = part_size(part);
	struct luge_table_chunk *chunk = luge_os_allocate(size);
	uint8_t *none = NULL;

	if (!chunk)
		return LUGE_LOSS_NO_MEMORY;
	if (!table->place->parts[part])
		*chunk = (struct luge_table_chunk){
			.chunk = luge_file_chunk(table->file, LUGE_CHUNK_TABLE, size),
			.kind = table->kind,
			.row_size = table->row_size,
		};

	const enum luge_loss loss =
		luge_file_share(table->file, &table->place->parts[part], chunk, size);

	if (loss || !atomic_compare_exchange_strong(&table->parts[part], &none, (uint8_t *)chunk))
		unmap(chunk, size);
	return loss;
}

void *luge_table_row(struct luge_table *table, uint32_t index)
{
	unsigned part = 0;

	if (index >= luge_table_count(table))
		return NULL;
	while (index >= table->ends[part])
		part++;
	if (!table->parts[part] && luge_os_monotonic_ns() >= table->next_try_ns &&
	    map_part(table, part))
		table->next_try_ns = luge_os_monotonic_ns() + NS_BETWEEN_TRIES;
	if (!table->parts[part])
		return NULL;
	return table->parts[part] + sizeof(struct luge_table_chunk) +
	       (size_t)(index - (part ? table->ends[part - 1] : 0)) * table->row_size;
}

static enum luge_loss map_rows(struct luge_table *table, uint32_t first, uint64_t end)
{
	enum luge_loss loss = end > table->most_rows ? LUGE_LOSS_MAX_SIZE : LUGE_LOSS_NONE;

	for (unsigned part = 0; !loss && first < end; part++) {
		if (first < table->ends[part]) {
			loss = map_part(table, part);
			first = table->ends[part];
		}
	}
	return loss;
}

bool luge_table_is_mapped(struct luge_table *table)
{
	return !map_rows(table, 0, luge_table_count(table));
}

enum luge_loss luge_table_prepare(struct luge_table *table, uint32_t first, uint32_t count)
{
	return map_rows(table, first, (uint64_t)first + count);
}

enum luge_loss luge_table_reach(struct luge_table *table, uint32_t index)
{
	uint32_t rows = table->place->rows;
	const enum luge_loss loss = map_rows(table, rows, (uint64_t)index + 1);

	while (!loss && rows <= index &&
	       !atomic_compare_exchange_weak(&table->place->rows, &rows, index + 1))
		continue;
	return loss;
}
