#include "runtime/xray/profiling.h"

#include "runtime/error.h"
#include "runtime/thread.h"
#include "runtime/xray/cycle.h"
#include "runtime/xray/handlers.h"

#include <string.h>
#include <time.h>

#define MAGIC 0x7872617970726f66U
#define VERSION 0x20180424U

struct block_header {
	uint32_t size;
	uint32_t number;
	uint64_t tid;
};

/* Ends a record, after the path's ids and a 0. */
struct totals {
	uint64_t calls;
	uint64_t ticks;
};

/* What is worked out for each node of a tree. Its slots are taken in order, so a node's number is
 * its slot, and its parent's is lower. */
struct path {
	struct totals totals;
	uint32_t length;
};

static void start(void);
static void write_header(uint8_t header[LUGE_XRAY_HEADER_SIZE]);

static struct luge_xray_cycle cycle = { .lanes = &luge_profiling_lanes,
					.start = start,
					.write_header = write_header };

/* Of the run so far. Lanes are collected one at a time. */
static uint32_t block_count;
static uint64_t profile_size;
static bool is_cut;

/* A path's time includes its callees'. A call that is still open has yet to count. The node with
 * id 0, which stands over the paths that the tree had no room for, is left out. */
static void measure(const struct luge_calltree *tree, uint32_t count, struct path *paths)
{
	const struct luge_profile_node *nodes = tree->memory->slots;

	for (uint32_t i = 1; i < count; i++)
		paths[i] = (struct path){ { nodes[i].calls, nodes[i].self_ticks },
					  paths[nodes[i].parent].length + (nodes[i].id != 0) };
	for (uint32_t i = count - 1; i; i--)
		paths[nodes[i].parent].totals.ticks += paths[i].totals.ticks;
	for (uint32_t depth = tree->depth; depth; depth--)
		if (tree->memory->calls[depth - 1].slot < count)
			paths[tree->memory->calls[depth - 1].slot].totals.calls--;
}

static size_t record_size(const struct path *path)
{
	return path->length ? (path->length + 1) * sizeof(uint32_t) + sizeof path->totals : 0;
}

static uint8_t *put(uint8_t *at, const void *bytes, size_t size)
{
	return (uint8_t *)memcpy(at, bytes, size) + size;
}

static uint8_t *put_path(uint8_t *at, const struct luge_profile_node *nodes, uint32_t number,
			 const struct path *path)
{
	/* The last id is that 0. */
	for (uint32_t i = 0; i <= path->length; i++, number = nodes[number].parent)
		at = put(at, &nodes[number].id, sizeof nodes->id);
	return put(at, &path->totals, sizeof path->totals);
}

/* Each record spells out its whole path, so deep recursion could fill any amount of memory. */
static void add_block(const struct luge_profiling_lane *lane, uint32_t count,
		      const struct path *paths)
{
	const uint64_t most = luge_xray_clamp(cycle.options.profile_max, 0, INT32_MAX);
	size_t size = sizeof(struct block_header);
	uint32_t fitting = 1;

	for (; fitting < count && profile_size + size + record_size(&paths[fitting]) <= most;
	     fitting++)
		size += record_size(&paths[fitting]);

	struct luge_xray_block *block = fitting > 1 ? luge_xray_cycle_carve(&cycle, size) : NULL;

	if ((fitting < count || !block) && !is_cut) {
		luge_warn("the XRay profile lacks some paths: raise global_allocator_max");
		is_cut = true;
	}
	if (!block)
		return;

	const struct block_header header = { (uint32_t)size, block_count++, lane->lane.tid };
	uint8_t *at = put(block->bytes, &header, sizeof header);

	for (uint32_t i = 1; i < fitting; i++)
		if (paths[i].length)
			at = put_path(at, lane->tree.memory->slots, i, &paths[i]);
	block->size = size;
	profile_size += size;
	luge_xray_cycle_add(&cycle, block);
}

static void free_tree(struct luge_profiling_lane *lane)
{
	struct luge_calltree_memory *memory = lane->tree.memory;

	lane->tree = (struct luge_calltree){ 0 };
	if (memory)
		munmap(memory, sizeof *memory);
}

static void collect(struct luge_lane *lane, bool is_ours)
{
	struct luge_profiling_lane *own = (struct luge_profiling_lane *)lane;
	const uint32_t count = own->tree.next_slot;
	struct path *paths = count > 1 ? luge_os_allocate(count * sizeof *paths) : NULL;

	if (paths) {
		measure(&own->tree, count, paths);
		add_block(own, count, paths);
		munmap(paths, count * sizeof *paths);
	}
	if (is_ours)
		free_tree(own);
}

static bool begin(struct luge_lane *lane)
{
	struct luge_profiling_lane *own = (struct luge_profiling_lane *)lane;

	free_tree(own);
	own->tree.memory = luge_os_allocate(sizeof *own->tree.memory);
	own->tree.end_slot = LUGE_CALLTREE_SLOTS;
	if (own->tree.memory)
		luge_calltree_plant(&own->tree);
	return own->tree.memory;
}

struct luge_lanes luge_profiling_lanes = {
	.mode = LUGE_XRAY_PROFILING,
	.lane_size = sizeof(struct luge_profiling_lane),
	.begin = begin,
	.work = luge_profiling_work,
	.collect = collect,
};

static void reset_totals(void)
{
	block_count = 0;
	profile_size = 0;
	is_cut = false;
}

static void start(void)
{
	reset_totals();
	luge_xray_install(&luge_handlers.plain, luge_xray_bare(luge_profiling_handle));
	luge_xray_install(&luge_handlers.argument, luge_xray_bare(luge_profiling_handle));
}

static void write_header(uint8_t header[LUGE_XRAY_HEADER_SIZE])
{
	struct timespec now = { 0 };

	clock_gettime(CLOCK_REALTIME, &now);

	const uint64_t words[] = { MAGIC, VERSION,
				   (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec,
				   luge_process_id() };

	memcpy(header, words, sizeof words);
}

static XRayLogInitStatus init(size_t buffer_size, size_t buffer_max, void *options, size_t size)
{
	(void)buffer_size;
	(void)buffer_max;
	return luge_xray_cycle_init(&cycle, options, size);
}

static XRayLogInitStatus finalize(void)
{
	return luge_xray_cycle_finalize(&cycle);
}

static XRayLogFlushStatus flush(void)
{
	return luge_xray_cycle_flush(&cycle);
}

static void exiting(void)
{
	if (cycle.state == XRAY_LOG_INITIALIZED || !cycle.has_delivered)
		luge_xray_cycle_exiting(&cycle);
}

static void forked(void)
{
	reset_totals();
	luge_xray_cycle_forked(&cycle);
}

const struct luge_xray_mode luge_xray_profiling = { "xray-profiling",      init,    finalize, flush,
						    luge_profiling_handle, exiting, forked };
