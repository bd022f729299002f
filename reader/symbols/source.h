/* Where functions are defined, by a binary's DWARF. Without libdw, no binary has any. These fail
 * through the pool's trap, and a source reader is for one thread at a time. */
#ifndef LUGE_READER_SYMBOLS_SOURCE_H
#define LUGE_READER_SYMBOLS_SOURCE_H

#include "reader/base/pool.h"
#include "reader/symbols/binary_file.h"

#include <stdint.h>

/* NULL if the file has no debug information. It lasts until the pool is cleared, whether or not
 * the file stays open. */
struct source_reader *source_open(struct pool *pool, const struct binary_file *file);

/* The file of the function that starts at `address`, or NULL. It lasts as long as the reader. */
const char *source_find(struct source_reader *reader, uint64_t address, unsigned *line);

#endif
