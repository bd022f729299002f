#include "reader/index/live_copy.h"

#include "reader/base/order.h"
#include "reader/index/scanning.h"

#include <string.h>

enum { MOST_GATHERED = 32 << 20 };

static void write_out(struct live_copy *copy)
{
	scratch_write(copy->out, copy->bytes, copy->gathered);
	copy->written += copy->gathered;
	copy->gathered = 0;
}

/* New memory is zeroed, so its page faults are taken here. */
static void make_room(struct live_copy *copy, size_t size)
{
	write_out(copy);
	copy->bytes = pool_reserve(copy->out->pool, copy->bytes, &copy->capacity, size, 1);
}

void live_copy_prepare(struct live_copy *copy, uint64_t size)
{
	make_room(copy, least(size, MOST_GATHERED));
}

void *live_copy_room(struct live_copy *copy, size_t size)
{
	if (!copy->bytes || chunk_aligned(size) > copy->capacity - copy->gathered)
		make_room(copy, chunk_aligned(size));
	return copy->bytes + copy->gathered;
}

void live_copy_keep(struct live_copy *copy, size_t size)
{
	memset(copy->bytes + copy->gathered + size, 0, chunk_aligned(size) - size);
	copy->gathered += chunk_aligned(size);
}

uint64_t live_copy_finish(struct live_copy *copy)
{
	write_out(copy);
	scratch_flush(copy->out);
	pool_free(copy->bytes);
	return copy->written;
}
