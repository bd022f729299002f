#include "reader/index/chunk_search.h"

#include "common/format.h"
#include "reader/base/files.h"

enum { WINDOW_WORDS = 4 << 10, STEP = LUGE_CHUNK_ALIGN / sizeof(uint32_t) };

uint64_t chunk_search(int descriptor, uint64_t offset, uint64_t end, uint64_t *damaged)
{
	uint32_t window[WINDOW_WORDS];

	while (offset < end) {
		read_at(descriptor, offset, window, sizeof window);
		for (size_t at = 0; at < WINDOW_WORDS && offset < end; at += STEP) {
			if (window[at] == LUGE_CHUNK_MAGIC)
				return offset;
			*damaged += window[at] ? LUGE_CHUNK_ALIGN : 0;
			offset += LUGE_CHUNK_ALIGN;
		}
	}
	return offset;
}
