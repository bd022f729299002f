#include "runtime/xray/logs/memory_log.h"

#include "runtime/base/lock.h"
#include "runtime/xray/logs/empty.h"
#include "runtime/xray/logs/file.h"
#include "runtime/xray/modes.h"
#include "runtime/xray/settings.h"
#include "runtime/xray/status.h"

enum { SLAB_SIZE = 256 << 10 };

/* The log that next_buffer() goes through, since LLVM's API gives an iterator no context. */
static struct luge_memory_log *_Atomic iterated;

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

struct luge_xray_block *luge_memory_log_carve(struct luge_memory_log *log, size_t size)
{
	struct luge_xray_block *slab = log->slabs;
	const size_t room = (sizeof *slab + size + sizeof(size_t) - 1) & -sizeof(size_t);

	if (!slab || slab->capacity - slab->size < room) {
		slab = luge_xray_block_new(luge_xray_clamp(room, SLAB_SIZE, SIZE_MAX));
		if (!slab)
			return NULL;
		slab->next = log->slabs;
		log->slabs = slab;
	}
	slab->size += room;
	return (void *)(slab->bytes + slab->size - room);
}

void luge_memory_log_add(struct luge_memory_log *log, struct luge_xray_block *block)
{
	block->next = NULL;
	*(log->oldest ? &log->newest->next : &log->oldest) = block;
	log->newest = block;
}

struct luge_xray_block *luge_memory_log_take_oldest(struct luge_memory_log *log)
{
	struct luge_xray_block *block = log->oldest;

	if (block)
		log->oldest = block->next;
	return block;
}

static XRayBuffer next_buffer(XRayBuffer previous)
{
	struct luge_memory_log *log = iterated;
	const struct luge_xray_block *block = log->oldest;

	if (log->state != XRAY_LOG_FINALIZED)
		return (XRayBuffer){ NULL, 0 };
	log->has_delivered = true;
	if (!previous.Data)
		return (XRayBuffer){ &log->header, sizeof log->header };
	if (previous.Data != &log->header)
		block = ((const struct luge_xray_block *)previous.Data - 1)->next;
	return block ? (XRayBuffer){ block->bytes, block->size } : (XRayBuffer){ NULL, 0 };
}

static void finalize(struct luge_memory_log *log, unsigned how)
{
	if (log->state != XRAY_LOG_INITIALIZED)
		return;
	luge_log_group_collect(log->group, LUGE_COLLECT_CLOSE | how);
	log->write_header(&log->header);
	log->state = XRAY_LOG_FINALIZED;
	log->is_provisional = false;
}

static void discard(struct luge_memory_log *log)
{
	while (log->oldest)
		luge_xray_block_free(luge_memory_log_take_oldest(log));
	while (log->slabs) {
		struct luge_xray_block *slab = log->slabs;

		log->slabs = slab->next;
		luge_xray_block_free(slab);
	}
	log->state = XRAY_LOG_UNINITIALIZED;
}

static bool write_file(const struct luge_memory_log *log)
{
	static struct luge_xray_file file;

	if (!luge_xray_file_create(&file))
		return false;
	luge_xray_file_append(&file, &log->header, sizeof log->header, 0);
	for (const struct luge_xray_block *block = log->oldest; block; block = block->next)
		luge_xray_file_append(&file, block->bytes, block->size, 0);
	luge_descriptor_close(&file.descriptor);
	return !file.has_failed;
}

static void explain_empty(const struct luge_memory_log *log)
{
	if (!log->options.no_file)
		luge_xray_explain_empty(log->group, log->mode, &log->options);
}

/* The log is kept if it cannot be written, so that the program may try again. */
static XRayLogFlushStatus flush(struct luge_memory_log *log)
{
	if (log->state != XRAY_LOG_FINALIZED)
		return XRAY_LOG_NOT_FLUSHING;
	log->has_delivered = true;
	if (!log->options.no_file && !write_file(log))
		return XRAY_LOG_NOT_FLUSHING;
	if (!log->oldest)
		explain_empty(log);
	discard(log);
	return XRAY_LOG_FLUSHED;
}

XRayLogInitStatus luge_memory_log_init(struct luge_memory_log *log, const char *options,
				       size_t size)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	if (log->is_provisional) {
		finalize(log, 0);
		discard(log);
	}
	if (log->state == XRAY_LOG_UNINITIALIZED) {
		log->options = luge_xray_mode_settings(log->mode, options, size);
		log->state = XRAY_LOG_INITIALIZED;
		log->is_provisional = luge_xray_status.is_booting;
		log->start();
		luge_xray_status.has_logged = true;
		luge_log_group_open(log->group);
		iterated = log;
		luge_xray_set_buffer_iterator(next_buffer);
	}

	const XRayLogInitStatus state = log->state;

	luge_unlock(&hold);
	return state;
}

XRayLogInitStatus luge_memory_log_finalize(struct luge_memory_log *log)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	finalize(log, 0);

	const XRayLogInitStatus state = log->state;

	luge_unlock(&hold);
	return state;
}

XRayLogFlushStatus luge_memory_log_flush(struct luge_memory_log *log)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);

	const XRayLogFlushStatus status = flush(log);

	luge_unlock(&hold);
	return status;
}

void luge_memory_log_exiting(struct luge_memory_log *log)
{
	LUGE_ASSERT(luge_lock_is_held());
	finalize(log, LUGE_COLLECT_LEAVING);
	if (log->oldest)
		flush(log);
	else if (log->state == XRAY_LOG_FINALIZED && !log->has_delivered)
		explain_empty(log);
}

/* Another thread may have been changing the list, so its memory is left alone. */
void luge_memory_log_forked(struct luge_memory_log *log)
{
	luge_log_group_forked(log->group);
	if (log->state == XRAY_LOG_INITIALIZED)
		log->oldest = log->slabs = NULL;
	if (log->state == XRAY_LOG_FINALIZED)
		log->has_delivered = true;
}
