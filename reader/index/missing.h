/* Warns of what a file's run made and the file does not hold. */
#ifndef LUGE_READER_INDEX_MISSING_H
#define LUGE_READER_INDEX_MISSING_H

#include "reader/index/scanning.h"

/* After chunks_finish(). */
void missing_warn(const struct scan *scan, uint64_t max_size);

#endif
