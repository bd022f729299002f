/* Opens a binary's DWARF for libdw, with the file that dwz has split off it. These, and libdw when
 * it runs out of memory, fail through the pool's trap. */
#ifndef LUGE_READER_SYMBOLS_DEBUG_INFO_H
#define LUGE_READER_SYMBOLS_DEBUG_INFO_H

#include "reader/base/pool.h"
#include "reader/symbols/binary_file.h"

#include <elfutils/libdw.h>

/* NULL if there is none that can be trusted. It is in the pool, and outlasts the file. */
struct debug_info *debug_info_open(struct pool *pool, const struct binary_file *file);

/* Call it ahead of any work in libdw, and again after work on another file. */
Dwarf *debug_info_use(struct debug_info *info);

#endif
