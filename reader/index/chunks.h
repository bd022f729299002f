/* Turns the chunks of one file, in whatever order they stand, into processes and threads. */
#ifndef LUGE_READER_INDEX_CHUNKS_H
#define LUGE_READER_INDEX_CHUNKS_H

#include "reader/index/scanning.h"

/* The chunk's size must lie within the file. `segment` holds it, or is NULL. Returns false if the
 * rest makes no sense. */
bool chunk_take(struct scan *scan, const union chunk_head *head, uint64_t offset,
		const struct luge_segment_chunk *segment);

/* Puts in order what was taken. The file's clock must be set. */
void chunks_finish(struct scan *scan, const struct luge_file_header *header);

/* Forgets the file's processes, threads and tables, for a scan that starts again. */
void chunks_forget(struct scan *scan);

#endif
