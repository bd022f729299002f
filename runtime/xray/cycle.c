#include "runtime/xray/cycle.h"

#include "runtime/engine.h"
#include "runtime/xray/file.h"
#include "runtime/xray/settings.h"

enum { SLAB_SIZE = 256 << 10 };

/* An iterator is given no context. */
static struct luge_xray_cycle *_Atomic iterated;

struct luge_xray_block *luge_xray_block_new(size_t capacity)
{
	struct luge_xray_block *block = luge_os_allocate(sizeof *block + capacity);

	if (block)
		block->capacity = capacity;
	return block;
}

void luge_xray_block_free(struct luge_xray_block *block)
{
	if (block && block->capacity)
		munmap(block, sizeof *block + block->capacity);
}

struct luge_xray_block *luge_xray_cycle_carve(struct luge_xray_cycle *cycle, size_t size)
{
	struct luge_xray_block *slab = cycle->slabs;
	const size_t room = (sizeof *slab + size + sizeof(size_t) - 1) & -sizeof(size_t);

	if (!slab || slab->capacity - slab->size < room) {
		slab = luge_xray_block_new(luge_xray_clamp(room, SLAB_SIZE, SIZE_MAX));
		if (!slab)
			return NULL;
		slab->next = cycle->slabs;
		cycle->slabs = slab;
	}
	slab->size += room;
	return (void *)(slab->bytes + slab->size - room);
}

void luge_xray_cycle_add(struct luge_xray_cycle *cycle, struct luge_xray_block *block)
{
	block->next = NULL;
	*(cycle->oldest ? &cycle->newest->next : &cycle->oldest) = block;
	cycle->newest = block;
}

struct luge_xray_block *luge_xray_cycle_take_oldest(struct luge_xray_cycle *cycle)
{
	struct luge_xray_block *block = cycle->oldest;

	if (block)
		cycle->oldest = block->next;
	return block;
}

static XRayBuffer next_buffer(XRayBuffer previous)
{
	struct luge_xray_cycle *cycle = iterated;
	const struct luge_xray_block *block = cycle->oldest;

	if (cycle->state != XRAY_LOG_FINALIZED)
		return (XRayBuffer){ NULL, 0 };
	cycle->has_delivered = true;
	if (!previous.Data)
		return (XRayBuffer){ cycle->header, sizeof cycle->header };
	if (previous.Data != cycle->header)
		block = ((const struct luge_xray_block *)previous.Data - 1)->next;
	return block ? (XRayBuffer){ block->bytes, block->size } : (XRayBuffer){ NULL, 0 };
}

static void finalize(struct luge_xray_cycle *cycle, unsigned how)
{
	if (cycle->state != XRAY_LOG_INITIALIZED)
		return;
	luge_lanes_collect(cycle->lanes, LUGE_LANES_CLOSE | how);
	cycle->write_header(cycle->header);
	cycle->state = XRAY_LOG_FINALIZED;
	cycle->is_provisional = false;
}

static void discard(struct luge_xray_cycle *cycle)
{
	while (cycle->oldest)
		luge_xray_block_free(luge_xray_cycle_take_oldest(cycle));
	while (cycle->slabs) {
		struct luge_xray_block *slab = cycle->slabs;

		cycle->slabs = slab->next;
		luge_xray_block_free(slab);
	}
	cycle->state = XRAY_LOG_UNINITIALIZED;
}

static bool write_file(const struct luge_xray_cycle *cycle)
{
	static struct luge_xray_file file;

	if (!luge_xray_file_create(&file))
		return false;
	luge_xray_file_append(&file, cycle->header, sizeof cycle->header, 0);
	for (const struct luge_xray_block *block = cycle->oldest; block; block = block->next)
		luge_xray_file_append(&file, block->bytes, block->size, 0);
	luge_descriptor_close(&file.descriptor);
	return !file.has_failed;
}

/* The log is kept if it cannot be written, so that the program may try again. */
static XRayLogFlushStatus flush(struct luge_xray_cycle *cycle)
{
	if (cycle->state != XRAY_LOG_FINALIZED)
		return XRAY_LOG_NOT_FLUSHING;
	cycle->has_delivered = true;
	if (!cycle->options.no_file && !write_file(cycle))
		return XRAY_LOG_NOT_FLUSHING;
	discard(cycle);
	return XRAY_LOG_FLUSHED;
}

XRayLogInitStatus luge_xray_cycle_init(struct luge_xray_cycle *cycle, const char *options,
				       size_t size)
{
	struct luge_engine_hold hold;

	if (luge_engine_enter(&hold))
		return XRAY_LOG_UNINITIALIZED;
	if (cycle->is_provisional) {
		finalize(cycle, 0);
		discard(cycle);
	}
	if (cycle->state == XRAY_LOG_UNINITIALIZED) {
		cycle->options = luge_xray_mode_settings(cycle->lanes->mode, options, size);
		cycle->state = XRAY_LOG_INITIALIZED;
		cycle->is_provisional = luge_xray_is_starting();
		cycle->start();
		luge_xray_note_logging();
		luge_lanes_open(cycle->lanes);
		iterated = cycle;
		__xray_log_set_buffer_iterator(next_buffer);
	}

	const XRayLogInitStatus state = cycle->state;

	luge_engine_leave(&hold);
	return state;
}

XRayLogInitStatus luge_xray_cycle_finalize(struct luge_xray_cycle *cycle)
{
	struct luge_engine_hold hold;

	if (luge_engine_enter(&hold))
		return XRAY_LOG_UNINITIALIZED;
	finalize(cycle, 0);

	const XRayLogInitStatus state = cycle->state;

	luge_engine_leave(&hold);
	return state;
}

XRayLogFlushStatus luge_xray_cycle_flush(struct luge_xray_cycle *cycle)
{
	struct luge_engine_hold hold;

	if (luge_engine_enter(&hold))
		return XRAY_LOG_NOT_FLUSHING;

	const XRayLogFlushStatus status = flush(cycle);

	luge_engine_leave(&hold);
	return status;
}

void luge_xray_cycle_exiting(struct luge_xray_cycle *cycle)
{
	finalize(cycle, LUGE_LANES_LEAVING);
	if (cycle->oldest)
		flush(cycle);
}

/* Another thread may have been changing the list, so its memory is left alone. */
void luge_xray_cycle_forked(struct luge_xray_cycle *cycle)
{
	luge_lanes_forked(cycle->lanes);
	if (cycle->state == XRAY_LOG_INITIALIZED)
		cycle->oldest = cycle->slabs = NULL;
	if (cycle->state == XRAY_LOG_FINALIZED)
		cycle->has_delivered = true;
}
