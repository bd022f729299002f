#include "reader/calls/profile.h"

#include "reader/base/files.h"
#include "reader/base/order.h"

/* Reads the parts of the tree for as long as they follow one another. */
static size_t read_nodes(struct walker *walker, size_t thread, struct luge_profile_node *nodes)
{
	const struct trace *trace = walker->trace;
	const struct stream *stream = trace->threads[thread].stream;
	size_t count = 0;

	for (size_t at = 0; at < stream->block_count && stream->blocks[at].first_node == count;
	     at++) {
		read_at(file_access_descriptor(walker->buffers.access, thread_file(trace, thread),
					       &stream->blocks[at]),
			stream->blocks[at].offset, nodes + count, stream->blocks[at].size);
		count += stream->blocks[at].size / sizeof *nodes;
	}
	return count;
}

/* A coarse path can be given time after its calls have ended, or have to give up some of theirs. */
static void fit_range_to_mean(struct profile_path *path)
{
	if (!path->is_coarse || !path->calls || path->exits != path->calls)
		return;
	path->min_ns = least(path->min_ns, path->total_ns / path->calls);
	path->max_ns = greatest(path->max_ns, path->total_ns / path->calls);
}

/* Sums the totals, and goes depth first to see which paths are recursive. */
static void finish_paths(struct walker *walker, const struct profile *profile)
{
	struct profile_path *paths = profile->paths;
	uint32_t *open_counts = walker->open_counts;
	uint32_t *next_child = pool_allocate(&walker->pool, profile->count, sizeof *next_child);
	uint32_t *sibling = pool_allocate(&walker->pool, profile->count, sizeof *sibling);

	for (size_t at = profile->count - 1; at; at--) {
		paths[at].total_ns += paths[at].self_ns;
		fit_range_to_mean(&paths[at]);
		paths[paths[at].parent].total_ns += paths[at].total_ns;
		sibling[at] = next_child[paths[at].parent];
		next_child[paths[at].parent] = (uint32_t)at;
	}
	for (uint32_t at = 0; at || next_child[0];) {
		const uint32_t child = next_child[at];

		if (child) {
			next_child[at] = sibling[child];
			paths[child].is_recursive = open_counts[paths[child].function]++;
		} else {
			open_counts[paths[at].function]--;
		}
		at = child ? child : paths[at].parent;
	}
	pool_free(next_child);
	pool_free(sibling);
}

static void add_wait(struct profile_path *path, uint32_t id, uint64_t ns)
{
	path->self_ns += ns;
	*(id == LUGE_ID_BLOCKED ? &path->waits.blocked_ns : &path->waits.preempted_ns) += ns;
}

struct profile profile_load(struct walker *walker, size_t thread)
{
	const struct trace *trace = walker->trace;
	const struct stream *stream = trace->threads[thread].stream;
	const struct trace_clock *clock = thread_clock(trace, thread);
	const bool has_waits = thread_file(trace, thread)->flags & LUGE_FILE_WAITS;
	const bool is_wanted = stream->is_profile && walker_selects(walker, thread);
	struct luge_profile_node *nodes =
		pool_allocate(&walker->pool, is_wanted ? stream->bytes : 0, 1);
	const size_t count = is_wanted ? read_nodes(walker, thread, nodes) : 0;
	const struct id_map *ids = count ? walker_ids(walker, thread) : NULL;
	uint32_t *path_of = pool_allocate(&walker->pool, count, sizeof *path_of);
	struct profile profile = {
		.paths = pool_allocate(&walker->pool, count + 1, sizeof *profile.paths), .count = 1
	};

	for (size_t at = 1; at < count; at++) {
		const struct luge_profile_node *node = &nodes[at];
		const uint32_t parent = node->parent < at ? path_of[node->parent] : 0;
		const uint32_t function =
			node->id ? id_function(ids, node->id) : FUNCTION_OTHER_PATHS;

		if (has_waits && (node->id == LUGE_ID_BLOCKED || node->id == LUGE_ID_PREEMPTED)) {
			if (parent)
				add_wait(&profile.paths[parent], node->id,
					 clock_duration(clock, node->self_ticks));
			continue;
		}
		if (!parent && !walker_chooses(walker, function))
			continue;
		path_of[at] = (uint32_t)profile.count;
		profile.paths[profile.count++] = (struct profile_path){
			.parent = parent,
			.function = function,
			.is_coarse = thread_file(trace, thread)->flags & LUGE_FILE_COARSE ||
				     trace->functions[function].coarsened,
			.calls = node->calls,
			.exits = node->exits,
			.self_ns = clock_duration(clock, node->self_ticks),
			.min_ns = clock_duration(clock, node->min_ticks),
			.max_ns = clock_duration(clock, node->max_ticks),
		};
	}
	profile.current = stream->current_node < count ? path_of[stream->current_node] : 0;
	finish_paths(walker, &profile);
	pool_free(path_of);
	pool_free(nodes);
	return profile;
}
