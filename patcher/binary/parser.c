#include "patcher/binary/parser.h"

const char *luge_binary_set_map(struct luge_binary *binary, uint64_t address, uint64_t offset,
				uint64_t size)
{
	const struct luge_span map = luge_span_part(luge_span_of(binary), offset, size);

	if (!map.bytes)
		return "its sled map lies beyond the end of the file";
	if (size % LUGE_SLED_MAP_ROW)
		return "its sled map does not consist of whole rows";
	binary->sleds = (struct luge_sled_map){ map.bytes, address, size / LUGE_SLED_MAP_ROW };
	return NULL;
}
