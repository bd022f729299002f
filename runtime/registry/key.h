/* Room for the state of the layers above, in every thread's record and every module's. The registry
 * knows only its size. It starts out zeroed, and lasts as long as the record does. */
#ifndef LUGE_RUNTIME_REGISTRY_KEY_H
#define LUGE_RUNTIME_REGISTRY_KEY_H

#include <stddef.h>

/* Returns the offset of `size` more bytes in a record of `*record_size`, which grows by them. */
static inline size_t luge_key_reserve(size_t *record_size, size_t size)
{
	enum { ALIGNMENT = _Alignof(max_align_t) };
	const size_t offset = (*record_size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;

	*record_size = offset + (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	return offset;
}

#endif
