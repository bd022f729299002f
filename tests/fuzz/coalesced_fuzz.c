/* Sifting a sled map keeps every function exactly once, and invents no row. */
#include "patcher/binary/coalesced.h"

#include <stdbool.h>
#include <stdlib.h>

enum { MOST_ROWS = 64 };

/* The input doubles as the code, repeated through all addresses. */
static const uint8_t *code_at(const void *context, uint64_t address, size_t size)
{
	const struct luge_sled_map *map = context;

	return map->bytes + address % (map->count * LUGE_SLED_MAP_ROW - size);
}

static size_t count_runs_of(const struct luge_sled_map *map, uint64_t function)
{
	size_t runs = 0;

	for (size_t i = 0; i < map->count; i = luge_sled_run_end(map, i))
		runs += luge_sled_at(map, i).function == function;
	return runs;
}

static bool has_row(const struct luge_sled_map *map, struct luge_sled wanted)
{
	for (size_t i = 0; i < map->count; i++) {
		const struct luge_sled sled = luge_sled_at(map, i);

		if (sled.address == wanted.address && sled.function == wanted.function &&
		    sled.kind == wanted.kind)
			return true;
	}
	return false;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const struct luge_sled_map map = { bytes, 0, size / LUGE_SLED_MAP_ROW };

	if (!map.count || map.count > MOST_ROWS)
		return 0;

	const struct luge_code_source code = { size % 2 ? LUGE_CPU_ARM64 : LUGE_CPU_X86_64, code_at,
					       &map };
	void *room = malloc(map.count * LUGE_SLED_MAP_ROW);
	const struct luge_sled_map sifted = luge_sled_map_without_copies(&map, &code, room, 4096);

	for (size_t i = 0; i < map.count; i++)
		if (count_runs_of(&sifted, luge_sled_at(&map, i).function) != 1)
			abort();
	for (size_t i = 0; i < sifted.count; i++)
		if (!has_row(&map, luge_sled_at(&sifted, i)))
			abort();
	free(room);
	return 0;
}
