/* Makes trace.listed_calls of the tables of slow calls. */
#ifndef LUGE_READER_INDEX_SLOW_LIST_H
#define LUGE_READER_INDEX_SLOW_LIST_H

#include "reader/index/scanning.h"

static inline bool table_has_slow_calls(const struct luge_table_chunk *table)
{
	return table->kind == LUGE_TABLE_SLOW_CALLS || table->kind == LUGE_TABLE_INCIDENTS;
}

/* Takes the `size` bytes of rows of such a table. Returns false if they make no sense. */
bool slow_list_take(struct scan *scan, const union chunk_head *head, const char *rows, size_t size);

/* Lists each of the file's slow calls once, with how much of its history there is. The file's
 * threads and their blocks must be in order. */
void slow_list_finish(struct scan *scan);

/* Once all files are read. */
void slow_list_sort(struct trace *trace);

#endif
