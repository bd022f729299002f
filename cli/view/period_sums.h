/* The sums of any window, from those of the periods in it. */
#ifndef LUGE_CLI_VIEW_PERIOD_SUMS_H
#define LUGE_CLI_VIEW_PERIOD_SUMS_H

#include "cli/view/periods.h"

/* The same figures as `luge report` gives for the window. They last until the next question. */
const struct sums *periods_sum(struct periods *periods, struct window window);

/* Appends the sums of fewer, longer periods in about `most_bytes`, for page/sums.js. */
void periods_encode(struct periods *periods, size_t most_bytes, struct buffer *out);

#endif
