/* What exports call things. A label stands for a function, by its index, or for one of the two
 * things after the last function that take a function's place in a picture. */
#ifndef LUGE_CLI_EXPORT_LABELS_H
#define LUGE_CLI_EXPORT_LABELS_H

#include "cli/input/distinct.h"
#include "cli/input/input.h"

/* Time that the runtime took inside a call. */
static inline uint32_t pause_label(const struct trace *trace)
{
	return (uint32_t)trace->function_count;
}

/* Where memory was allocated while no traced call was open. */
static inline uint32_t outside_label(const struct trace *trace)
{
	return pause_label(trace) + 1;
}

static inline size_t label_count(const struct trace *trace)
{
	return trace->function_count + 2;
}

/* Any bytes but NUL, as function_name() gives them. */
const char *label_name(const struct trace *trace, uint32_t label);

/* As function_source(). */
struct source_line label_source(const struct trace *trace, uint32_t label);

/* Starts zeroed but for `trace`. */
struct labels {
	const struct trace *trace;
	char **texts;
	struct distinct_names whole;
	struct distinct_names shortened;
};

/* The name as valid UTF-8 with no control character. Of functions that share a name, all but the
 * first to be asked for have a tag. The caller frees it. */
char *label_whole(struct labels *labels, uint32_t label);

/* Such a text in `width` columns, and unlike any other's. The caller frees it. */
char *label_shorten(struct labels *labels, const char *whole, size_t width);

/* As label_whole(), but kept, and marked if the function was throttled. */
const char *label_text(struct labels *labels, uint32_t label);

void labels_free(struct labels *labels);

/* The command that was traced, or how many traces there are. The caller frees it. */
char *trace_title(const struct trace *trace);

#endif
