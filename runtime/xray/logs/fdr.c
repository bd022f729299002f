#include "runtime/xray/logs/fdr.h"

#include "common/clock.h"
#include "runtime/base/spin_lock.h"
#include "runtime/xray/handlers.h"
#include "runtime/xray/logs/file.h"
#include "runtime/xray/logs/memory_log.h"

#include <string.h>

enum { SMALLEST_BUFFER = 128, LARGEST_BUFFER = 1 << 30 };

static void start(void);
static void write_header(union luge_log_header *header);

static struct {
	/* Its list has the buffers that no thread holds, in the order that they were given back. */
	struct luge_memory_log output;
	uint64_t buffer_count; /* in that list or not */
	/* Covers the list, the count, and which buffer each thread holds. */
	_Atomic bool lock;
} pool = { .output = { .mode = LUGE_XRAY_FDR,
		       .group = &luge_fdr_group,
		       .start = start,
		       .write_header = write_header } };

static void give_back(struct luge_xray_block *block, size_t size)
{
	luge_fdr_put(&(uint8_t *){ block->bytes }, LUGE_FDR_EXTENTS)->extent =
		size - LUGE_FDR_METADATA;
	block->size = size;
	luge_memory_log_add(&pool.output, block);
}

static void let_go(struct luge_fdr_log *log)
{
	log->block = NULL;
	log->cursor = log->end = NULL;
}

/* The pool grows past buffer_max rather than leave a thread without a buffer, and a buffer past
 * buffer_size rather than lose an event. */
static struct luge_xray_block *take_buffer(size_t room)
{
	const size_t capacity =
		luge_xray_clamp(LUGE_FDR_OPENING_SIZE + room,
				LUGE_FDR_METADATA + pool.output.options.buffer_size, SIZE_MAX);
	struct luge_xray_block *block = pool.buffer_count >= pool.output.options.buffer_max
						? luge_memory_log_take_oldest(&pool.output)
						: NULL;

	if (block && block->capacity == capacity)
		return block;
	pool.buffer_count -= block != NULL;
	luge_xray_block_free(block);
	block = luge_xray_block_new(capacity);
	pool.buffer_count += block != NULL;
	luge_fdr_group.lost += !block;
	return block;
}

/* The first record, the extents, is written when the buffer is given back. The CPU is always 0. */
static void open_buffer(struct luge_fdr_log *log, uint64_t ticks)
{
	const uint64_t now_us = luge_monotonic_ns() / 1000;
	uint8_t *at = log->block->bytes + LUGE_FDR_METADATA;

	luge_fdr_put(&at, LUGE_FDR_NEW_BUFFER)->tid = log->common.tid;

	struct luge_fdr_metadata *time = luge_fdr_put(&at, LUGE_FDR_WALL_TIME);

	time->wall_time.seconds = now_us / 1000000;
	time->wall_time.microseconds = (uint32_t)(now_us % 1000000);
	luge_fdr_put(&at, LUGE_FDR_PID)->pid = log->common.pid;
	luge_fdr_put(&at, LUGE_FDR_CPU)->cpu.ticks = ticks;
	log->cursor = at;
	log->end = log->block->bytes + log->block->capacity;
	log->base_ticks = ticks;
}

/* A thread that was held up may get here after its round has ended. */
void luge_fdr_swap(void *context, struct luge_guard *guard)
{
	const struct luge_fdr_swap *swap = context;
	struct luge_fdr_log *log = swap->log;

	(void)guard;
	luge_spin_lock(&pool.lock);

	const bool is_in_round = log->common.round && log->common.round == luge_fdr_group.round;

	if (log->block && is_in_round)
		give_back(log->block, (size_t)(log->cursor - log->block->bytes));
	else
		luge_xray_block_free(log->block);
	let_go(log);
	if (is_in_round && (log->block = take_buffer(swap->room)))
		open_buffer(log, swap->ticks);
	luge_spin_unlock(&pool.lock);
}

static void collect(struct luge_thread_log *log, bool is_idle)
{
	struct luge_fdr_log *own = (struct luge_fdr_log *)log;

	if (is_idle)
		luge_fdr_keep_open_calls(own);
	luge_spin_lock(&pool.lock);
	if (own->block) {
		const size_t size = (size_t)(own->cursor - own->block->bytes);
		struct luge_xray_block *block = is_idle ? own->block : luge_xray_block_new(size);

		if (is_idle)
			let_go(own);
		else if (block)
			memcpy(block->bytes, own->block->bytes, size);
		if (block)
			give_back(block, size);
	}
	log->round = 0;
	luge_spin_unlock(&pool.lock);
}

static bool begin(struct luge_thread_log *log)
{
	struct luge_fdr_log *own = (struct luge_fdr_log *)log;

	/* A buffer from before a fork is not freed: its thread may have been giving it back. */
	if (log->pid == own->block_pid)
		luge_xray_block_free(own->block);
	own->block_pid = log->pid;
	let_go(own);
	luge_filter_begin(&own->filter, log, pool.output.options.threshold_us, UINT32_MAX);
	return true;
}

struct luge_log_group luge_fdr_group = {
	.log_size = sizeof(struct luge_fdr_log),
	.begin = begin,
	.work = luge_fdr_work,
	.collect = collect,
};

static void start(void)
{
	const luge_handler handler = luge_xray_builtin(luge_fdr_handle);

	pool.output.options.buffer_size =
		luge_xray_clamp(pool.output.options.buffer_size, SMALLEST_BUFFER, LARGEST_BUFFER);
	pool.buffer_count = 0;
	luge_xray_install(LUGE_HANDLER_PLAIN, handler);
	luge_xray_install(LUGE_HANDLER_ARGUMENT, handler);
	luge_xray_install(LUGE_HANDLER_CUSTOM, handler);
	luge_xray_install(LUGE_HANDLER_TYPED, handler);
}

static void write_header(union luge_log_header *header)
{
	header->fdr = luge_xray_header(LUGE_LLVM_FDR);
	header->fdr.buffer_size = pool.output.options.buffer_size;
}

static XRayLogInitStatus init(size_t buffer_size, size_t buffer_max, void *options, size_t size)
{
	(void)buffer_size;
	(void)buffer_max;
	return options ? luge_memory_log_init(&pool.output, options, size) : XRAY_LOG_UNINITIALIZED;
}

static XRayLogInitStatus finalize(void)
{
	return luge_memory_log_finalize(&pool.output);
}

static XRayLogFlushStatus flush(void)
{
	return luge_memory_log_flush(&pool.output);
}

/* The log is written at exit only for a program that has never asked for one itself. */
static void exiting(void)
{
	if (!pool.output.has_delivered)
		luge_memory_log_exiting(&pool.output);
}

static void forked(void)
{
	pool.lock = false;
	pool.buffer_count = 0;
	luge_memory_log_forked(&pool.output);
}

const struct luge_xray_mode luge_xray_fdr = {
	.name = "xray-fdr",
	.group = &luge_fdr_group,
	.init = init,
	.finalize = finalize,
	.flush = flush,
	.handler = luge_fdr_handle,
	.exiting = exiting,
	.forked = forked,
};
