#include "runtime/xray/fdr.h"

#include "common/new_trace.h"
#include "runtime/xray/cycle.h"
#include "runtime/xray/file.h"
#include "runtime/xray/handlers.h"
#include "runtime/xray/spin.h"

#include <string.h>

enum {
	VERSION = 5,
	TYPE = 1,
	PREAMBLE = 5 * LUGE_FDR_RECORD,
	SMALLEST_BUFFER = 128,
	LARGEST_BUFFER = 1 << 30,
};

static void start(void);
static void write_header(uint8_t header[LUGE_XRAY_HEADER_SIZE]);

/* Its list holds the buffers that no thread does, in the order that they were given back. */
static struct luge_xray_cycle cycle = { .lanes = &luge_fdr_lanes,
					.start = start,
					.write_header = write_header };

/* Guards that list, this count of the run's buffers, and which buffer a lane has. */
static _Atomic bool pool_lock;
static uint64_t buffer_count;

static void give_back(struct luge_xray_block *block, size_t size)
{
	luge_fdr_put(block->bytes, LUGE_FDR_EXTENTS, size - LUGE_FDR_RECORD, 0);
	block->size = size;
	luge_xray_cycle_add(&cycle, block);
}

static void let_go(struct luge_fdr_lane *lane)
{
	lane->block = NULL;
	lane->cursor = lane->end = NULL;
}

/* The pool grows past buffer_max rather than leave a thread without a buffer, and a buffer past
 * buffer_size rather than lose an event. */
static struct luge_xray_block *take_buffer(size_t room)
{
	const size_t capacity = luge_xray_clamp(
		PREAMBLE + room, LUGE_FDR_RECORD + cycle.options.buffer_size, SIZE_MAX);
	struct luge_xray_block *block = buffer_count >= cycle.options.buffer_max
						? luge_xray_cycle_take_oldest(&cycle)
						: NULL;

	if (block && block->capacity == capacity)
		return block;
	buffer_count -= block != NULL;
	luge_xray_block_free(block);
	block = luge_xray_block_new(capacity);
	buffer_count += block != NULL;
	luge_fdr_lanes.lost += !block;
	return block;
}

static void open_buffer(struct luge_fdr_lane *lane, uint64_t ticks)
{
	const uint64_t now_us = luge_monotonic_ns() / 1000;
	uint8_t *at = lane->block->bytes + LUGE_FDR_RECORD;

	at = luge_fdr_put(at, LUGE_FDR_NEW_BUFFER, lane->lane.tid, 0);
	at = luge_fdr_put(at, LUGE_FDR_WALL_TIME, now_us / 1000000, now_us % 1000000);
	at = luge_fdr_put(at, LUGE_FDR_PID, lane->lane.pid, 0);
	/* CPU 0 in two bytes, and then the time. */
	lane->cursor = luge_fdr_put(at, LUGE_FDR_CPU, ticks << 16, ticks >> 48);
	lane->end = lane->block->bytes + lane->block->capacity;
	lane->base_ticks = ticks;
}

/* A thread that was held up may get here after its run has ended. */
void luge_fdr_swap(void *context, struct luge_quiet *quiet)
{
	const struct luge_fdr_swap *swap = context;
	struct luge_fdr_lane *lane = swap->lane;

	(void)quiet;
	luge_spin_lock(&pool_lock);

	const bool is_in_run = lane->lane.run && lane->lane.run == luge_fdr_lanes.run;

	if (lane->block && is_in_run)
		give_back(lane->block, (size_t)(lane->cursor - lane->block->bytes));
	else
		luge_xray_block_free(lane->block);
	let_go(lane);
	if (is_in_run && (lane->block = take_buffer(swap->room)))
		open_buffer(lane, swap->ticks);
	luge_spin_unlock(&pool_lock);
}

static void collect(struct luge_lane *lane, bool is_ours)
{
	struct luge_fdr_lane *own = (struct luge_fdr_lane *)lane;

	if (is_ours)
		luge_fdr_keep_open_calls(own);
	luge_spin_lock(&pool_lock);
	if (own->block) {
		const size_t size = (size_t)(own->cursor - own->block->bytes);
		struct luge_xray_block *block = is_ours ? own->block : luge_xray_block_new(size);

		if (is_ours)
			let_go(own);
		else if (block)
			memcpy(block->bytes, own->block->bytes, size);
		if (block)
			give_back(block, size);
	}
	lane->run = 0;
	luge_spin_unlock(&pool_lock);
}

static bool begin(struct luge_lane *lane)
{
	struct luge_fdr_lane *own = (struct luge_fdr_lane *)lane;

	/* In the child of a fork, another thread's may have been changing hands. */
	if (lane->pid == own->block_pid)
		luge_xray_block_free(own->block);
	own->block_pid = lane->pid;
	let_go(own);
	luge_filter_begin(&own->filter, lane, luge_xray_ticks(cycle.options.threshold_us),
			  UINT32_MAX);
	return true;
}

struct luge_lanes luge_fdr_lanes = {
	.mode = LUGE_XRAY_FDR,
	.lane_size = sizeof(struct luge_fdr_lane),
	.begin = begin,
	.work = luge_fdr_work,
	.collect = collect,
};

static void start(void)
{
	const luge_handler handler = luge_xray_bare(luge_fdr_handle);

	cycle.options.buffer_size =
		luge_xray_clamp(cycle.options.buffer_size, SMALLEST_BUFFER, LARGEST_BUFFER);
	buffer_count = 0;
	luge_xray_install(&luge_handlers.plain, handler);
	luge_xray_install(&luge_handlers.argument, handler);
	luge_xray_install(&luge_handlers.custom, handler);
	luge_xray_install(&luge_handlers.typed, handler);
}

static void write_header(uint8_t header[LUGE_XRAY_HEADER_SIZE])
{
	const struct luge_xray_header made =
		luge_xray_header(VERSION, TYPE, cycle.options.buffer_size);

	memcpy(header, &made, sizeof made);
}

static XRayLogInitStatus init(size_t buffer_size, size_t buffer_max, void *options, size_t size)
{
	(void)buffer_size;
	(void)buffer_max;
	return options ? luge_xray_cycle_init(&cycle, options, size) : XRAY_LOG_UNINITIALIZED;
}

static XRayLogInitStatus finalize(void)
{
	return luge_xray_cycle_finalize(&cycle);
}

static XRayLogFlushStatus flush(void)
{
	return luge_xray_cycle_flush(&cycle);
}

/* A program that has asked for a log knows when it wants one. */
static void exiting(void)
{
	if (!cycle.has_delivered)
		luge_xray_cycle_exiting(&cycle);
}

static void forked(void)
{
	pool_lock = false;
	buffer_count = 0;
	luge_xray_cycle_forked(&cycle);
}

const struct luge_xray_mode luge_xray_fdr = { "xray-fdr",      init,    finalize, flush,
					      luge_fdr_handle, exiting, forked };
