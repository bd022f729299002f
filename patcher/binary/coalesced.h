/* A Mach-O linker keeps one copy of an inline or template function, but the map's rows for every
 * copy. They all lead into the kept one, and those of a copy that was compiled differently lead to
 * places that are not sleds. */
#ifndef LUGE_PATCHER_BINARY_COALESCED_H
#define LUGE_PATCHER_BINARY_COALESCED_H

#include "patcher/binary/sled_map.h"

/* The code that a map describes, unpatched. */
struct luge_code_source {
	enum luge_cpu cpu;
	/* The `size` bytes at `address`, or NULL. */
	const uint8_t *(*at)(const void *context, uint64_t address, size_t size);
	const void *context;
};

/* Makes a map that has each function once, in the same order. `room` is as large as the rows of
 * `map`, and aligned as by malloc. The new rows are written there, to stand at `address`. */
struct luge_sled_map luge_sled_map_without_copies(const struct luge_sled_map *map,
						  const struct luge_code_source *code, void *room,
						  uint64_t address);

#endif
