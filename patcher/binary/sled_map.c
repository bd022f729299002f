#include "patcher/binary/sled_map.h"

size_t luge_sled_run_end(const struct luge_sled_map *map, size_t first)
{
	const uint64_t function = luge_sled_at(map, first).function;
	size_t end = first + 1;

	while (end < map->count && luge_sled_at(map, end).function == function)
		end++;
	return end;
}

ptrdiff_t luge_sled_map_functions(const struct luge_sled_map *map, unsigned *version)
{
	ptrdiff_t functions = 0;
	uint64_t previous = 0;

	for (size_t i = 0; i < map->count; i++) {
		const struct luge_sled sled = luge_sled_at(map, i);

		if (sled.version != LUGE_SLED_MAP_VERSION) {
			*version = sled.version;
			return -1;
		}
		functions += !i || sled.function != previous;
		previous = sled.function;
	}
	return functions;
}
