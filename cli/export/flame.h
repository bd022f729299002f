/* Lays out a flame graph: the heaviest callee stands on the left. */
#ifndef LUGE_CLI_EXPORT_FLAME_H
#define LUGE_CLI_EXPORT_FLAME_H

#include "cli/export/paths.h"

enum { FLAME_COLOURS = 12 };

/* For a light and for a dark background. */
struct flame_shades {
	const char *light;
	const char *dark;
};

extern const struct flame_shades flame_palette[FLAME_COLOURS];

struct flame_frame {
	uint32_t node; /* in the tree of paths */
	uint32_t parent;
	uint32_t depth; /* from 1 */
	uint64_t left;
	uint64_t total;
};

struct flame {
	struct flame_frame *frames; /* depth first; the caller frees them */
	size_t count;
	size_t left_out; /* paths that weigh something but have no frame */
	uint32_t depth;
	uint64_t total;
};

/* Gives frames to the heaviest paths, `most` at most. */
struct flame flame_lay_out(const struct paths *paths, enum weight weight, size_t most);

/* An index into the palette: the same for a name in every picture and every run. */
unsigned flame_colour(const char *name);

#endif
