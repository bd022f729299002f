/* Finds the chunks of a trace file, trusting none of its sizes or numbers. */
#ifndef LUGE_READER_INDEX_SCAN_H
#define LUGE_READER_INDEX_SCAN_H

#include "common/format.h"
#include "reader/index/loader.h"

/* Adds the processes, threads and functions of trace.files[index], which has its path, size and
 * descriptor so far, and whose header has been checked. Damage gives warnings. */
void scan_file(struct loader *loader, uint32_t index, struct luge_file_header header);

#endif
