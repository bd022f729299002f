/* Takes one consistent picture of a trace that is being written. */
#ifndef LUGE_READER_INDEX_LIVE_H
#define LUGE_READER_INDEX_LIVE_H

#include "reader/index/scanning.h"

/* Takes the chunks that cannot change, and copies the others to a scratch file, which becomes the
 * file's copy_descriptor. Returns the size of that, for the caller to scan. Reads `header` anew. */
uint64_t live_capture(struct scan *scan, struct luge_file_header *header);

#endif
