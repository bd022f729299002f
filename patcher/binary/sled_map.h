/* The xray_instr_map section: where the compiler left sleds, and which function owns each. */
#ifndef LUGE_PATCHER_BINARY_SLED_MAP_H
#define LUGE_PATCHER_BINARY_SLED_MAP_H

#include "patcher/sled.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define LUGE_SLED_MAP_SECTION "xray_instr_map"

enum { LUGE_SLED_MAP_ROW = 32, LUGE_SLED_MAP_VERSION = 2 };

/* `bytes` need not be aligned. `address` is where they stand, in the file's addresses or in the
 * process's, and the sleds' addresses come out in the same terms. */
struct luge_sled_map {
	const uint8_t *bytes;
	uint64_t address;
	size_t count;
};

struct luge_sled {
	uint64_t address;
	uint64_t function;
	uint8_t kind; /* enum luge_sled_kind, unless a newer compiler has more */
	uint8_t always_instrument;
	uint8_t version;
};

/* Both addresses in a row are distances from the field that holds them. */
static inline uint64_t luge_sled_address_field(const struct luge_sled_map *map, size_t offset)
{
	uint64_t distance;

	memcpy(&distance, map->bytes + offset, sizeof distance);
	return map->address + offset + distance;
}

/* The addresses are meaningless unless `version` is LUGE_SLED_MAP_VERSION. */
static inline struct luge_sled luge_sled_at(const struct luge_sled_map *map, size_t index)
{
	const size_t row = index * LUGE_SLED_MAP_ROW;

	return (struct luge_sled){
		.address = luge_sled_address_field(map, row),
		.function = luge_sled_address_field(map, row + 8),
		.kind = map->bytes[row + 16],
		.always_instrument = map->bytes[row + 17],
		.version = map->bytes[row + 18],
	};
}

/* The index after the last sled of the function that sled `first` belongs to. Functions are
 * numbered from 1 by such runs, as llvm-xray numbers them. */
size_t luge_sled_run_end(const struct luge_sled_map *map, size_t first);

/* Returns the number of functions, or -1 with the first unknown version in `*version`. */
ptrdiff_t luge_sled_map_functions(const struct luge_sled_map *map, unsigned *version);

#endif
