/* The sled map: both ways of counting its functions must agree. */
#include "patcher/binary/sled_map.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	const struct luge_sled_map map = { bytes, UINT64_MAX - 64, size / LUGE_SLED_MAP_ROW };
	unsigned version = LUGE_SLED_MAP_VERSION;
	const ptrdiff_t count = luge_sled_map_functions(&map, &version);
	ptrdiff_t runs = 0;

	for (size_t i = 0; i < map.count; i = luge_sled_run_end(&map, i))
		runs++;
	if (count < 0 ? version == LUGE_SLED_MAP_VERSION : count != runs)
		abort();
	return 0;
}
