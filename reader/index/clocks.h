/* Gives the file that is being scanned, and each of its processes, a clock. */
#ifndef LUGE_READER_INDEX_CLOCKS_H
#define LUGE_READER_INDEX_CLOCKS_H

#include "reader/index/scanning.h"

/* Notes the reading that a sound chunk begins with. */
void clocks_take(struct scan *scan, const union chunk_head *head);

/* Once all processes are listed. Also sets the file's `since_ns`. */
void clocks_finish(struct scan *scan, const struct luge_file_header *header);

#endif
