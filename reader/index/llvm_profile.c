#include "reader/index/llvm_profile.h"

#include "common/llvm_log.h"
#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/index/llvm_ids.h"

#include <string.h>

enum {
	NS_PER_SECOND = 1000000000,
	TOTALS_WORDS = sizeof(struct luge_llvm_profile_totals) / sizeof(uint32_t),
	NODES_IN_CHUNK = 1 << 16,
};

struct import {
	struct loader *loader;
	const struct trace_file *file;
	struct writer writer;
	struct llvm_ids ids;
	uint32_t pid;
	uint32_t thread_count;
	bool is_damaged;
	/* One thread's tree. While it is read, `self_ticks` includes the callees. */
	struct luge_profile_node *nodes;
	size_t node_count;
	size_t node_capacity;
	struct hash_map children; /* by parent and packed id */
};

bool llvm_profile_recognise(const uint8_t *start)
{
	uint64_t magic;

	memcpy(&magic, start, sizeof magic);
	return magic == LUGE_LLVM_PROFILE_MAGIC;
}

static uint32_t add_node(struct import *import, uint32_t parent, uint32_t id)
{
	import->nodes = pool_reserve(import->loader->pool, import->nodes, &import->node_capacity,
				     import->node_count + 1, sizeof *import->nodes);
	import->nodes[import->node_count] =
		(struct luge_profile_node){ .parent = parent, .id = id };
	return (uint32_t)import->node_count++;
}

/* LLVM's runtime can list one path many times. */
static void add_path(struct import *import, const uint32_t *packed_ids, size_t length,
		     const uint32_t *totals_words)
{
	struct luge_llvm_profile_totals totals;
	uint32_t node = 0;

	while (length--) {
		const uint64_t key = (uint64_t)node << 32 | packed_ids[length];

		if (!hash_map_get(&import->children, key))
			hash_map_set(
				import->loader->pool, &import->children, key,
				add_node(import, node,
					 llvm_ids_translate(&import->ids, packed_ids[length])));
		node = hash_map_get(&import->children, key);
	}
	memcpy(&totals, totals_words, sizeof totals);
	import->nodes[node].calls += totals.calls;
	import->nodes[node].exits += totals.calls;
	import->nodes[node].self_ticks += totals.ticks;
}

static void read_paths(struct import *import, const uint32_t *words, size_t count)
{
	for (size_t first = 0, end = 0; first < count; first = end += 1 + TOTALS_WORDS) {
		while (end < count && words[end])
			end++;
		if (end == first || count - end <= TOTALS_WORDS) {
			import->is_damaged = true;
			return;
		}
		add_path(import, words + first, end - first, words + end + 1);
	}
}

/* LLVM's runtime gives no time to a call that was still open, so callees can have more. */
static void take_out_callees(const struct import *import)
{
	uint64_t *callee_ticks =
		pool_allocate(import->loader->pool, import->node_count, sizeof *callee_ticks);
	const uint64_t rate = import->loader->ticks_per_second;
	const uint64_t tick_length =
		((uint64_t)NS_PER_SECOND << 32) / (rate ? rate : NS_PER_SECOND);

	for (size_t at = import->node_count - 1; at; at--) {
		struct luge_profile_node *node = &import->nodes[at];
		const uint64_t ticks = greatest(node->self_ticks, callee_ticks[at]);

		callee_ticks[node->parent] += ticks;
		node->self_ticks = ticks_to_ns(ticks - callee_ticks[at], tick_length);
	}
	pool_free(callee_ticks);
}

static void write_tree(struct import *import, uint32_t tid)
{
	struct luge_profile_chunk part = {
		.chunk = { .type = LUGE_CHUNK_PROFILE, .process = LLVM_PROCESS },
		.thread = { .stream = ++import->thread_count, .pid = import->pid, .tid = tid },
		.threads = 1,
	};

	for (; part.first_node < import->node_count; part.first_node += part.count) {
		part.count = (uint32_t)least(import->node_count - part.first_node, NODES_IN_CHUNK);
		writer_chunk(&import->writer, &part.chunk, sizeof part,
			     import->nodes + part.first_node, part.count * sizeof *import->nodes);
	}
}

static void read_thread(struct import *import, uint64_t offset, size_t size, uint32_t tid)
{
	uint32_t *words = pool_allocate(import->loader->pool, size, 1);

	read_at(import->file->descriptor, offset, words, size);
	import->node_count = 0;
	add_node(import, 0, 0);
	read_paths(import, words, size / sizeof *words);
	take_out_callees(import);
	if (import->node_count > 1)
		write_tree(import, tid);
	hash_map_free(&import->children);
	pool_free(words);
}

static void read_threads(struct import *import)
{
	const uint64_t size = import->file->size;
	uint64_t offset = sizeof(struct luge_llvm_profile_header);
	struct luge_llvm_profile_block block;

	for (; offset + sizeof block <= size; offset += block.size) {
		read_at(import->file->descriptor, offset, &block, sizeof block);
		if (block.size < sizeof block)
			break;
		read_thread(import, offset + sizeof block,
			    least(block.size, size - offset) - sizeof block, (uint32_t)block.tid);
		progress_update(&import->loader->progress, PROGRESS_CONVERTING, offset, size);
	}
	import->is_damaged |= offset != size;
}

static void convert(struct import *import)
{
	struct loader *loader = import->loader;
	const char *path = import->file->path;
	struct luge_llvm_profile_header header;

	if (import->file->size < sizeof header)
		loader_refuse(loader, "%s is cut short inside its header", path);
	read_at(import->file->descriptor, 0, &header, sizeof header);
	if (header.version != LUGE_LLVM_PROFILE_VERSION)
		loader_refuse(loader,
			      "%s is an XRay profile of version %#llx; luge reads version %#llx",
			      path, (unsigned long long)header.version,
			      (unsigned long long)LUGE_LLVM_PROFILE_VERSION);
	import->pid = (uint32_t)header.pid;
	import->ids = llvm_ids_start(loader, path, &import->writer);
	read_threads(import);
	if (!import->thread_count)
		loader_refuse(loader, "%s is an XRay profile with no calls: %s", path,
			      import->is_damaged ? "it is cut short or damaged"
						 : "no patched function ran while it was made");
	llvm_ids_finish(&import->ids);
	if (import->is_damaged)
		loader_warn(loader, "%s is cut short or damaged; reading what is there", path);
	if (!loader->ticks_per_second)
		loader_warn(loader,
			    "an XRay profile does not say how long a tick is, so times assume "
			    "1 ns; give the counter's rate with --tick-rate. Counts and shares "
			    "hold either way");
	writer_finish(&import->writer, (struct luge_file_header){ .flags = LUGE_FILE_PROFILE });
}

FILE *llvm_profile_convert(struct loader *loader, const struct trace_file *file)
{
	struct import *import = pool_allocate(loader->pool, 1, sizeof *import);
	struct scratch *out = scratch_open(loader->pool);

	import->loader = loader;
	import->file = file;
	import->writer.out = out;
	convert(import);
	pool_free(import->nodes);
	pool_free(import);
	return scratch_keep(out);
}
