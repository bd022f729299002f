#include "cli/export/flame.h"

#include "cli/core/memory.h"
#include "reader/base/hash_map.h"
#include "reader/base/order.h"

#include <stdlib.h>
#include <string.h>

const struct flame_shades flame_palette[FLAME_COLOURS] = {
	{ "#f6a58e", "#b0563f" }, { "#f8be80", "#a5692a" }, { "#f1d67e", "#8a7524" },
	{ "#c3dc8a", "#607f30" }, { "#94d7a4", "#35814f" }, { "#83d6c8", "#227f73" },
	{ "#89cfec", "#27789e" }, { "#9cbcf7", "#3f68bd" }, { "#b4aff6", "#625bc0" },
	{ "#d2aaee", "#8552ad" }, { "#eea8d6", "#a34c87" }, { "#f7a6b3", "#b04c60" },
};

/* A parent is at least as heavy as its child and has a lower number, so it comes first. */
static int heaviest_first(const void *first, const void *second)
{
	const struct flame_frame *a = first, *b = second;

	return a->total != b->total ? order_of(b->total, a->total) : order_of(a->node, b->node);
}

static int depth_first(const void *first, const void *second)
{
	const struct flame_frame *a = first, *b = second;

	return a->left != b->left ? order_of(a->left, b->left) : order_of(a->depth, b->depth);
}

struct flame flame_lay_out(const struct paths *paths, enum weight weight, size_t most)
{
	const struct tree *tree = &paths->tree;
	uint64_t *sums = allocate(tree->count, sizeof *sums);
	struct flame flame = { .frames = allocate(tree->count, sizeof *flame.frames) };

	for (uint32_t node = (uint32_t)tree->count - 1; node; node--) {
		const struct tree_node *path = &tree->nodes[node];

		sums[node] += path_weight(paths, node, weight);
		sums[path->parent] += sums[node];
		if (sums[node])
			flame.frames[flame.count++] =
				(struct flame_frame){ node, path->parent, path->depth, 0,
						      sums[node] };
	}
	flame.total = sums[0];
	qsort(flame.frames, flame.count, sizeof *flame.frames, heaviest_first);
	flame.left_out = flame.count > most ? flame.count - most : 0;
	flame.count -= flame.left_out;

	free(sums);

	uint64_t *next_left =
		allocate(tree->count, sizeof *next_left); /* of each node's next child */

	for (struct flame_frame *frame = flame.frames; frame < flame.frames + flame.count;
	     frame++) {
		frame->left = next_left[frame->node] = next_left[frame->parent];
		next_left[frame->parent] += frame->total;
		if (frame->depth > flame.depth)
			flame.depth = frame->depth;
	}
	qsort(flame.frames, flame.count, sizeof *flame.frames, depth_first);
	free(next_left);
	return flame;
}

unsigned flame_colour(const char *name)
{
	return (unsigned)(hash_bytes(0, name, strlen(name)) >> 16) % FLAME_COLOURS;
}
