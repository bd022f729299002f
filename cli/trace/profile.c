#include "cli/trace/profile.h"

#include "cli/core/memory.h"
#include "cli/trace/file.h"
#include "cli/trace/functions.h"

#include <stdlib.h>

/* Reads the parts of the tree for as long as they follow one another. */
static size_t read_nodes(const struct trace *trace, size_t thread, struct luge_profile_node *nodes)
{
	const struct thread_data *data = trace->threads[thread].data;
	size_t count = 0;

	for (size_t at = 0; at < data->block_count && data->blocks[at].sequence == count; at++) {
		file_read(file_of(trace, thread), data->blocks[at].offset, nodes + count,
			  data->blocks[at].size);
		count += data->blocks[at].size / sizeof *nodes;
	}
	return count;
}

/* Sums the totals, and goes depth first to see which paths are recursive. */
static void finish_paths(struct trace *trace, const struct profile *profile)
{
	struct profile_path *paths = profile->paths;
	uint32_t *open_counts = trace_open_counts(trace, false);
	uint32_t *next_child = allocate(profile->count, sizeof *next_child);
	uint32_t *sibling = allocate(profile->count, sizeof *sibling);

	for (size_t at = profile->count - 1; at; at--) {
		paths[at].total_ns += paths[at].self_ns;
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
	free(next_child);
	free(sibling);
}

struct profile profile_load(struct trace *trace, size_t thread)
{
	const struct thread_data *data = trace->threads[thread].data;
	const struct file_data *file = file_of(trace, thread);
	const bool is_wanted = data->is_profile && trace->threads[thread].selected;
	struct luge_profile_node *nodes = allocate(is_wanted ? data->bytes : 0, 1);
	const size_t count = is_wanted ? read_nodes(trace, thread, nodes) : 0;
	const struct id_map *ids =
		count ? process_ids(trace, trace->threads[thread].process) : NULL;
	uint32_t *path_of = allocate(count, sizeof *path_of);
	struct profile profile = { .paths = allocate(count + 1, sizeof *profile.paths),
				   .count = 1 };

	for (size_t at = 1; at < count; at++) {
		const struct luge_profile_node *node = &nodes[at];
		const uint32_t parent = node->parent < at ? path_of[node->parent] : 0;
		const uint32_t function =
			node->id ? id_function(ids, node->id) : FUNCTION_OTHER_PATHS;

		if (!parent && !trace_chooses(trace, function))
			continue;
		path_of[at] = (uint32_t)profile.count;
		profile.paths[profile.count++] = (struct profile_path){
			.parent = parent,
			.function = function,
			.calls = node->calls,
			.exits = node->exits,
			.self_ns = file_duration(file, node->self_ticks),
			.min_ns = file_duration(file, node->min_ticks),
			.max_ns = file_duration(file, node->max_ticks),
		};
	}
	profile.current = data->current_node < count ? path_of[data->current_node] : 0;
	finish_paths(trace, &profile);
	free(path_of);
	free(nodes);
	return profile;
}
