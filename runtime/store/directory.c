#include "runtime/store/directory.h"

#include "runtime/base/clock.h"
#include "runtime/store/arena.h"

#include <unistd.h>

enum {
	/* A segment is small enough for a ring and a file to have this many. */
	SEGMENTS_IN_RING = 16,
	SEGMENTS_IN_FILE = 256,
	MOST_SEGMENTS = (1 << 20) - 1, /* a claim has 20 bits for a row */
	/* The other tables have a row for so many bytes of max_size, within these limits. */
	BYTES_FOR_SLOW_CALL = 4 << 10,
	BYTES_FOR_INCIDENT = 64 << 10,
	LEAST_ROWS = 40,
	MOST_SLOW_CALLS = 1 << 16,
	MOST_INCIDENTS = 1 << 12,
	/* Segments leave this part of max_size to the tables, beside their first pages. */
	PART_FOR_TABLES = 20,
};

_Static_assert(sizeof(struct luge_shared_directory) <= 4096, "it has one page");

size_t luge_whole_pages(size_t bytes)
{
	const size_t mask = (size_t)getpagesize() - 1;

	return (bytes + mask) & ~mask;
}

static uint32_t within(uint64_t value, uint32_t least, uint32_t most)
{
	if (value < least)
		return least;
	return value < most ? (uint32_t)value : most;
}

static uint32_t fit_segment(uint64_t size)
{
	return (uint32_t)luge_whole_pages(within(size, LUGE_SMALLEST_BLOCK, LUGE_LARGEST_BLOCK));
}

static uint32_t choose_segment_size(uint64_t ring_size, uint64_t max_size)
{
	const uint64_t by_ring = ring_size / SEGMENTS_IN_RING;
	const uint64_t by_file = max_size / SEGMENTS_IN_FILE;

	return fit_segment(by_ring < by_file ? by_ring : by_file);
}

static void open_table(struct luge_directory *directory, struct luge_shared_directory *shared,
		       enum luge_table_kind kind, uint32_t row_size, uint32_t most_rows)
{
	struct luge_table *table = &directory->tables[kind];

	table->file = directory->file;
	table->place = &shared->places[kind];
	table->kind = kind;
	table->row_size = row_size;
	table->most_rows = most_rows;
	luge_table_open(table);
}

static void open_tables(struct luge_directory *directory, struct luge_shared_directory *shared,
			bool has_triggers)
{
	const uint64_t max_size = directory->file->header->max_size;
	const uint64_t spoken_for = max_size / PART_FOR_TABLES + 5 * (uint64_t)getpagesize();
	const uint64_t room = max_size > spoken_for ? max_size - spoken_for : 0;
	const uint32_t segments = within(room / directory->segment_size, 2, MOST_SEGMENTS);

	/* The rest is for incidents, and for threads and processes that are yet to come. */
	directory->ring_quota = segments - segments / (has_triggers ? 2 : 8);
	directory->ring_limit = segments - segments / (has_triggers ? 4 : 16);
	open_table(directory, shared, LUGE_TABLE_SEGMENTS, sizeof(struct luge_segment_row),
		   segments);
	open_table(directory, shared, LUGE_TABLE_SLOW_CALLS, sizeof(struct luge_slow_call),
		   within(max_size / BYTES_FOR_SLOW_CALL, LEAST_ROWS, MOST_SLOW_CALLS));
	open_table(directory, shared, LUGE_TABLE_INCIDENTS, sizeof(struct luge_incident),
		   within(max_size / BYTES_FOR_INCIDENT, LEAST_ROWS, MOST_INCIDENTS));
	/* Now, since the disk may be full by the time of the first slow call. */
	if (has_triggers) {
		luge_table_prepare(&directory->tables[LUGE_TABLE_SLOW_CALLS], 0, 1);
		luge_table_prepare(&directory->tables[LUGE_TABLE_INCIDENTS], 0, 1);
	}
}

static void unmap(struct luge_shared_directory *shared)
{
	luge_unmap_to_blank(shared, (size_t)getpagesize());
	munmap(shared, (size_t)getpagesize());
}

enum luge_loss luge_directory_open(struct luge_directory *directory, struct luge_file *file,
				   uint64_t ring_size, bool has_triggers)
{
	const size_t size = (size_t)getpagesize();
	struct luge_shared_directory *shared = luge_os_allocate(size);

	if (!shared)
		return LUGE_LOSS_NO_MEMORY;
	shared->told.chunk = luge_file_chunk(file, LUGE_CHUNK_DIRECTORY, size);
	shared->segment_size = choose_segment_size(ring_size, file->header->max_size);

	const enum luge_loss loss =
		luge_file_share(file, &file->run->areas[LUGE_AREA_DIRECTORY], shared, size);

	if (loss) {
		unmap(shared);
		return loss;
	}
	file->header->version = LUGE_FORMAT_SEGMENTED;
	directory->file = file;
	directory->segment_size = fit_segment(shared->segment_size);
	directory->second = (uint64_t)(1e9 * luge_clock_ticks_per_ns());
	directory->self = (struct luge_owner){ 0 };
	directory->wanted_until_ticks = 0;
	open_tables(directory, shared, has_triggers);
	directory->shared = shared;
	return LUGE_LOSS_NONE;
}

void luge_directory_close(struct luge_directory *directory)
{
	struct luge_shared_directory *shared = atomic_exchange(&directory->shared, NULL);

	if (!shared)
		return;
	for (size_t kind = 0; kind < LUGE_TABLES; kind++)
		luge_table_close(&directory->tables[kind]);
	unmap(shared);
}
