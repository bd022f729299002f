#include "cli/push/pyroscope_body.h"

#include "cli/core/memory.h"
#include "cli/export/deflate.h"
#include "cli/export/export.h"
#include "cli/report/ranking.h"
#include "reader/base/order.h"

#include <stdlib.h>

enum { MOST_SAMPLES = 16000, MOST_BYTES = 4 << 20 };
_Static_assert(TREE_MAX_DEPTH <= 1000, "Pyroscope's limit on a stack");

static uint64_t gain(uint64_t now, uint64_t earlier)
{
	return now - least(earlier, now);
}

/* The window's tree with only what is new. Where nodes share a path, the first takes it all. */
static struct tree_node *gains_of(const struct window *window)
{
	const struct tree *tree = &window->sums->tree;
	struct tree_node *nodes = allocate(tree->count, sizeof *nodes);

	for (size_t at = 1; at < tree->count; at++) {
		struct ledger_path *path = ledger_find(window->ledger, window->ids[at]);
		const uint64_t waited_ns =
			path->figures[FIGURE_BLOCKED_NS] + path->figures[FIGURE_PREEMPTED_NS];
		const uint64_t self_ns = gain(path->figures[FIGURE_SELF_NS], path->earlier_self_ns);

		nodes[at] = (struct tree_node){
			.function = tree->nodes[at].function,
			.parent = tree->nodes[at].parent,
			.depth = tree->nodes[at].depth,
			.self_ns = self_ns,
			.waits.blocked_ns =
				least(gain(waited_ns, path->earlier_waited_ns), self_ns),
		};
		path->earlier_self_ns = path->figures[FIGURE_SELF_NS];
	}
	for (size_t at = tree->count - 1; at; at--) {
		nodes[at].total_ns += nodes[at].self_ns;
		nodes[nodes[at].parent].total_ns += nodes[at].total_ns;
	}
	return nodes;
}

/* The first `limit` nodes by rank, among which a parent stands before its children. Each of the
 * others gives its time to its nearest caller among them, or to [other paths]. */
static struct tree keep_heaviest(const struct tree_node *nodes, size_t count,
				 const struct ranking *ranks, size_t limit)
{
	struct tree kept = { .nodes = allocate(limit + 2, sizeof *kept.nodes), .count = 1 };
	uint32_t *place = allocate(count, sizeof *place);

	for (; kept.count <= limit; kept.count++) {
		const size_t node = ranks[kept.count - 1].item;

		place[node] = (uint32_t)kept.count;
		kept.nodes[kept.count] = nodes[node];
		kept.nodes[kept.count].parent = place[nodes[node].parent];
	}

	struct tree_node *others = &kept.nodes[kept.count];

	*others = (struct tree_node){ .function = FUNCTION_OTHER_PATHS, .depth = 1 };
	place[0] = (uint32_t)kept.count;
	for (size_t node = 1; node < count; node++) {
		if (place[node])
			continue;
		place[node] = place[nodes[node].parent];
		kept.nodes[place[node]].self_ns += nodes[node].self_ns;
		waits_add(&kept.nodes[place[node]].waits, nodes[node].waits);
	}
	kept.count += others->self_ns != 0;
	free(place);
	return kept;
}

size_t pyroscope_body(struct buffer *body, const struct window *window, uint64_t from_ns,
		      uint64_t until_ns)
{
	const size_t count = window->sums->tree.count;
	struct tree_node *nodes = gains_of(window);
	struct ranking *ranks = allocate(count, sizeof *ranks);
	struct buffer message = { 0 };
	size_t active = 0;

	for (size_t node = 1; node < count; node++)
		if (nodes[node].total_ns)
			ranks[active++] = (struct ranking){ nodes[node].total_ns, node };
	rank(ranks, active);

	size_t limit = least(active, MOST_SAMPLES - 1);

	for (; active; limit = limit * 3 / 4) {
		const struct paths paths = { .trace = window->trace,
					     .tree = keep_heaviest(nodes, count, ranks, limit) };

		buffer_free(&message);
		message = pprof_of_window(&paths, from_ns, until_ns - from_ns);
		free(paths.tree.nodes);
		if (message.size <= MOST_BYTES || !limit)
			break;
	}
	if (message.size && !buffer_deflate(body, &message, WRAP_GZIP))
		buffer_append(body, message.bytes, message.size);
	buffer_free(&message);
	free(ranks);
	free(nodes);
	return active - limit;
}
