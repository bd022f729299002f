/* All that is kept of a trace to make its page, and to answer that page's questions. */
#ifndef LUGE_CLI_VIEW_SUBJECT_H
#define LUGE_CLI_VIEW_SUBJECT_H

#include "cli/view/periods.h"
#include "cli/view/timeline.h"

struct subject {
	struct input *input;
	const struct trace *trace;
	bool is_served;
	bool has_timeline;
	struct stats *stats;
	const struct tree *tree; /* only its shape; the figures are in sums */
	struct buffer whole;     /* the encoded sums of all that is selected */
	struct periods periods;  /* unless it is a profile */
	struct timeline timeline;

	struct tree *profile;
	struct trap trap;
	struct pool pool;
};

/* Reads the input through. Returns NULL if the selection holds no call. */
struct subject *subject_read(struct input *input, bool is_served);

void subject_free(struct subject *subject);

#endif
