#include "runtime/store/growth.h"

/* Rows get their offsets in order, so those that have none are the last. */
static uint32_t count_rows_with_room(struct luge_directory *directory)
{
	uint32_t count = luge_segment_count(directory);

	for (; count; count--) {
		const struct luge_segment_row *row = luge_segment_row(directory, count - 1);

		if (!row || row->offset)
			break;
	}
	return count;
}

/* Moves `*index` on to the row that has `offset`. If none has, the first that has no offset gets
 * it, so processes that do this at once agree. */
static enum luge_loss find_row(struct luge_directory *directory, uint64_t offset, uint32_t *index)
{
	for (;; ++*index) {
		const enum luge_loss loss =
			luge_table_reach(&directory->tables[LUGE_TABLE_SEGMENTS], *index);
		struct luge_segment_row *row = luge_segment_row(directory, *index);

		if (!row)
			return loss ? loss : LUGE_LOSS_IO_ERROR;

		uint64_t found = row->offset;

		if ((!found && atomic_compare_exchange_strong(&row->offset, &found, offset)) ||
		    found == offset)
			return LUGE_LOSS_NONE;
	}
}

/* For the reservation that left the file's end at `short_end`. No row before `index` may be one of
 * its own. Lowers `*count` to those that have got a row. */
static enum luge_loss give_rows(struct luge_directory *directory, uint64_t short_end,
				uint32_t index, uint32_t *rows, uint32_t *count)
{
	const uint64_t end = luge_whole_pages(short_end);
	enum luge_loss loss = LUGE_LOSS_NONE;

	*count = 0;
	for (uint64_t left = end - short_end; left && !loss; left--) {
		loss = find_row(directory, end - left * directory->segment_size, &index);
		if (!loss)
			rows[(*count)++] = index;
	}
	__atomic_compare_exchange_n(&directory->file->header->end, &short_end, end, false,
				    __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
	return *count ? LUGE_LOSS_NONE : loss;
}

static void finish_last_growth(struct luge_directory *directory)
{
	const uint64_t end = __atomic_load_n(&directory->file->header->end, __ATOMIC_SEQ_CST);
	uint32_t rows[LUGE_MOST_AT_ONCE];
	uint32_t count;

	if (end == directory->shared->short_end && luge_whole_pages(end) - end <= LUGE_MOST_AT_ONCE)
		give_rows(directory, end, 0, rows, &count);
}

/* The table is made ready first, as room that can get no row is lost. */
enum luge_loss luge_grow(struct luge_directory *directory, uint32_t *rows, uint32_t *count)
{
	struct luge_table *table = &directory->tables[LUGE_TABLE_SEGMENTS];
	enum luge_loss loss = LUGE_LOSS_MAX_SIZE;

	finish_last_growth(directory);

	const uint32_t first = count_rows_with_room(directory);
	const uint32_t left = table->most_rows - first;

	for (*count = *count < left ? *count : left; *count; *count /= 2) {
		const size_t size = (size_t)*count * directory->segment_size;
		uint64_t offset;

		loss = luge_table_prepare(table, first, *count);
		if (!loss)
			loss = luge_file_reserve(directory->file, size, *count,
						 &directory->shared->short_end, &offset);
		if (!loss)
			return give_rows(directory, offset + size - *count, first, rows, count);
	}
	return loss;
}
