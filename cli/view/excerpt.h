/* A window of a timeline as the page takes it: see page/excerpt.js. */
#ifndef LUGE_CLI_VIEW_EXCERPT_H
#define LUGE_CLI_VIEW_EXCERPT_H

#include "cli/view/timeline.h"

#include <stdio.h>

/* Appends the slices that meet the window. Returns how many calls and waits stand in merged ones.
 */
uint64_t encode_slices(const struct timeline *timeline, struct window window, struct buffer *out);

/* These two write the members "marks" and "values". Of more than `most` marks in the window they
 * take an even choice, and of calls the longest. */
void write_marks(FILE *json, const struct marks *marks, struct window window, size_t most);
void write_values(FILE *json, const struct valued_calls *calls, struct window window, size_t most);

/* Appends the stretches in which the file holds no history of the track's thread: their number,
 * then the start and length of each. */
void encode_gaps(const struct timeline *timeline, const struct track *track, struct buffer *out);

#endif
