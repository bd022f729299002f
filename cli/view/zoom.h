/* A served timeline at any zoom: from copies at coarser and coarser resolutions, or else, where the
 * window holds few enough calls, read afresh. */
#ifndef LUGE_CLI_VIEW_ZOOM_H
#define LUGE_CLI_VIEW_ZOOM_H

#include "cli/view/subject.h"

#include <stdio.h>

enum { MOST_LEVELS = 32 };

struct zoom {
	const struct subject *subject;
	struct timeline levels[MOST_LEVELS]; /* the first borrows from the subject's timeline */
	size_t level_count;
};

void zoom_start(struct zoom *zoom, const struct subject *subject);

/* The coarsest copy that shows the window well on a screen that wide. */
struct timeline *zoom_level(struct zoom *zoom, struct window window, uint64_t pixels);

/* Writes a JSON object. */
void zoom_write(FILE *json, struct zoom *zoom, struct window window, uint64_t pixels);

#endif
