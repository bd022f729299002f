#include "runtime/xray/logs/profiling.h"

#include "common/clock.h"
#include "runtime/base/error.h"
#include "runtime/xray/handlers.h"
#include "runtime/xray/logs/memory_log.h"

#include <string.h>
#include <time.h>

enum { FIRST_PART = 64 }; /* nodes */

/* What is worked out for each node of a tree, by its number. Its parent's is lower. */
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

static struct luge_profile_node *node_of(const struct luge_profiling_log *log, uint32_t number)
{
	const unsigned part = 31 - (unsigned)__builtin_clz(number / FIRST_PART + 1);

	return &log->parts[part][number + FIRST_PART - ((uint32_t)FIRST_PART << part)];
}

/* A path's time includes its callees'. A call that is still open has yet to count. The node with
 * id 0, which stands over the paths that the tree had no room for, is left out. */
static void measure(const struct luge_profiling_log *log, uint32_t count, struct path *paths)
{
	for (uint32_t i = 1; i < count; i++) {
		const struct luge_profile_node *node = node_of(log, i);

		paths[i] = (struct path){ { node->calls, node->self_ticks },
					  paths[node->parent].length + (node->id != 0) };
	}
	for (uint32_t i = count - 1; i; i--)
		paths[node_of(log, i)->parent].totals.ticks += paths[i].totals.ticks;
	for (uint32_t depth = log->tree.depth; depth; depth--) {
		const uint32_t number = luge_node_links(log->tree.calls[depth - 1].node)->number;

		if (number < count)
			paths[number].totals.calls--;
	}
}

static size_t record_size(const struct path *path)
{
	return path->length ? (path->length + 1) * sizeof(uint32_t) + sizeof path->totals : 0;
}

static uint8_t *put(uint8_t *at, const void *bytes, size_t size)
{
	return (uint8_t *)memcpy(at, bytes, size) + size;
}

static uint8_t *put_path(uint8_t *at, const struct luge_profiling_log *log, uint32_t number,
			 const struct path *path)
{
	/* After the outermost function comes the root, whose id is the 0 that ends the list. */
	for (uint32_t i = 0; i <= path->length; i++, number = node_of(log, number)->parent)
		at = put(at, &node_of(log, number)->id, sizeof(uint32_t));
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
			at = put_path(at, log, i, &paths[i]);
	block->size = size;
	profile.size += size;
	luge_memory_log_add(&profile.output, block);
}

static size_t part_size(unsigned part)
{
	return FIRST_PART * sizeof(struct luge_profile_node) << part;
}

static bool add_part(struct luge_profiling_log *log)
{
	const size_t size = part_size(log->part_count);
	struct luge_profile_node *nodes =
		log->part_count < LUGE_PROFILING_PARTS ? luge_os_allocate(size) : NULL;

	if (nodes) {
		log->parts[log->part_count++] = nodes;
		luge_calltree_give(&log->tree, nodes, size / sizeof *nodes);
	}
	return nodes;
}

void luge_profiling_make_room(void *context, struct luge_guard *guard)
{
	const struct luge_profiling_growth *growth = context;
	struct luge_profiling_log *log = growth->log;

	(void)guard;
	luge_backoff_note(&log->backoffs[growth->need],
			  growth->need == LUGE_CALLTREE_MORE_NODES
				  ? add_part(log)
				  : luge_calltree_enlarge(&log->tree, growth->need));
}

static void free_tree(struct luge_profiling_log *log)
{
	luge_calltree_free(&log->tree);
	while (log->part_count) {
		const unsigned part = --log->part_count;

		munmap(log->parts[part], part_size(part));
	}
}

/* A longjmp out of an event can leave the tree's count too high. */
static uint32_t nodes_in_use(const struct luge_profiling_log *log)
{
	const uint32_t given = ((uint32_t)FIRST_PART << log->part_count) - FIRST_PART;

	return log->tree.count < given ? log->tree.count : given;
}

static void collect(struct luge_thread_log *log, bool is_idle)
{
	struct luge_profiling_log *own = (struct luge_profiling_log *)log;
	const uint32_t count = nodes_in_use(own);
	struct path *paths = count > 1 ? luge_os_allocate(count * sizeof *paths) : NULL;

	if (paths) {
		measure(own, count, paths);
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
	own->tree.grow = luge_profiling_grow;
	own->tree.stack_top = luge_os_stack_top();
	if (!luge_calltree_clear(&own->tree) || !add_part(own))
		return false;
	luge_calltree_begin(&own->tree);
	return true;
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
