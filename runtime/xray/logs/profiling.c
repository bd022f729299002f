#include "runtime/xray/logs/profiling.h"

#include "common/clock.h"
#include "runtime/base/error.h"
#include "runtime/xray/handlers.h"
#include "runtime/xray/logs/memory_log.h"

#include <string.h>
#include <time.h>

/* What is worked out for each node of a tree. Its slots are taken in order, so a node's number is
 * its slot, and its parent's is lower. */
struct path {
	struct luge_llvm_profile_totals totals;
	uint32_t length;
};

static void start(void);
static void write_header(union luge_log_header *header);

static struct {
	struct luge_memory_log output;
	/* Of the round so far. The threads' logs are collected one at a time. */
	uint32_t block_count;
	uint64_t size;
	bool is_cut;
} profile = { .output = { .mode = LUGE_XRAY_PROFILING,
			  .group = &luge_profiling_group,
			  .start = start,
			  .write_header = write_header } };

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
	/* After the outermost function comes the root, whose id is the 0 that ends the list. */
	for (uint32_t i = 0; i <= path->length; i++, number = nodes[number].parent)
		at = put(at, &nodes[number].id, sizeof nodes->id);
	return put(at, &path->totals, sizeof path->totals);
}

/* Each record spells out its whole path, so deep recursion could fill any amount of memory. */
static void add_block(const struct luge_profiling_log *log, uint32_t count,
		      const struct path *paths)
{
	const uint64_t most = luge_xray_clamp(profile.output.options.profile_max, 0, INT32_MAX);
	size_t size = sizeof(struct luge_llvm_profile_block);
	uint32_t fitting = 1;

	for (; fitting < count && profile.size + size + record_size(&paths[fitting]) <= most;
	     fitting++)
		size += record_size(&paths[fitting]);

	struct luge_xray_block *block =
		fitting > 1 ? luge_memory_log_carve(&profile.output, size) : NULL;

	if ((fitting < count || !block) && !profile.is_cut) {
		luge_warn("the XRay profile lacks some paths: raise global_allocator_max");
		profile.is_cut = true;
	}
	if (!block)
		return;

	const struct luge_llvm_profile_block header = { (uint32_t)size, profile.block_count++,
							log->common.tid };
	uint8_t *at = put(block->bytes, &header, sizeof header);

	for (uint32_t i = 1; i < fitting; i++)
		if (paths[i].length)
			at = put_path(at, log->tree.memory->slots, i, &paths[i]);
	block->size = size;
	profile.size += size;
	luge_memory_log_add(&profile.output, block);
}

static void free_tree(struct luge_profiling_log *log)
{
	struct luge_calltree_memory *memory = log->tree.memory;

	log->tree = (struct luge_calltree){ 0 };
	if (memory)
		munmap(memory, sizeof *memory);
}

static void collect(struct luge_thread_log *log, bool is_idle)
{
	struct luge_profiling_log *own = (struct luge_profiling_log *)log;
	const uint32_t count = own->tree.next_slot;
	struct path *paths = count > 1 ? luge_os_allocate(count * sizeof *paths) : NULL;

	if (paths) {
		measure(&own->tree, count, paths);
		add_block(own, count, paths);
		munmap(paths, count * sizeof *paths);
	}
	if (is_idle)
		free_tree(own);
}

static bool begin(struct luge_thread_log *log)
{
	struct luge_profiling_log *own = (struct luge_profiling_log *)log;

	free_tree(own);
	own->tree.memory = luge_os_allocate(sizeof *own->tree.memory);
	own->tree.end_slot = LUGE_CALLTREE_SLOTS;
	if (own->tree.memory)
		luge_calltree_init(&own->tree);
	return own->tree.memory;
}

struct luge_log_group luge_profiling_group = {
	.log_size = sizeof(struct luge_profiling_log),
	.begin = begin,
	.work = luge_profiling_work,
	.collect = collect,
};

static void reset_totals(void)
{
	profile.block_count = 0;
	profile.size = 0;
	profile.is_cut = false;
}

static void start(void)
{
	reset_totals();
	luge_xray_install(LUGE_HANDLER_PLAIN, luge_xray_builtin(luge_profiling_handle));
	luge_xray_install(LUGE_HANDLER_ARGUMENT, luge_xray_builtin(luge_profiling_handle));
}

static void write_header(union luge_log_header *header)
{
	const uint64_t now_ns = luge_posix_clock_ns(CLOCK_REALTIME);

	header->profile = (struct luge_llvm_profile_header){ .magic = LUGE_LLVM_PROFILE_MAGIC,
							     .version = LUGE_LLVM_PROFILE_VERSION,
							     .unix_ns = now_ns,
							     .pid = luge_process_id() };
}

static XRayLogInitStatus init(size_t buffer_size, size_t buffer_max, void *options, size_t size)
{
	(void)buffer_size;
	(void)buffer_max;
	return luge_memory_log_init(&profile.output, options, size);
}

static XRayLogInitStatus finalize(void)
{
	return luge_memory_log_finalize(&profile.output);
}

static XRayLogFlushStatus flush(void)
{
	return luge_memory_log_flush(&profile.output);
}

static void exiting(void)
{
	if (profile.output.state == XRAY_LOG_INITIALIZED || !profile.output.has_delivered)
		luge_memory_log_exiting(&profile.output);
}

static void forked(void)
{
	reset_totals();
	luge_memory_log_forked(&profile.output);
}

const struct luge_xray_mode luge_xray_profiling = {
	.name = "xray-profiling",
	.group = &luge_profiling_group,
	.init = init,
	.finalize = finalize,
	.flush = flush,
	.handler = luge_profiling_handle,
	.exiting = exiting,
	.forked = forked,
};
