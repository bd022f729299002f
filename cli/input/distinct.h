/* Keeps different functions from printing alike: statics of one name, a class's destructors, or
 * names that differ only in what shortening cuts. Each gets a tag, such as " [parse.c:12]". */
#ifndef LUGE_CLI_INPUT_DISTINCT_H
#define LUGE_CLI_INPUT_DISTINCT_H

#include "cli/input/input.h"
#include "reader/base/hash_map.h"

/* What one output has called things so far. Starts zeroed, and must not move. */
struct distinct_names {
	struct pool pool;
	struct hash_map by_identity; /* to an index into `named`, plus 1 */
	struct hash_map by_text;     /* the same, of the one that took the text first */
	struct named_thing *named;
	size_t count;
	size_t capacity;
	uint32_t last_number;
	size_t clashes; /* grows whenever a tag is added or changed */
};

/* With no `trace`, the name itself says what is meant. */
struct name_request {
	const char *name;
	const struct trace *trace;
	uint32_t function;
	size_t width;       /* SIZE_MAX for the whole name */
	const char *beside; /* what else the line says of the function; may be NULL */
};

/* The name as text_fit_name() gives it, tagged if another has been given that text. The other is
 * tagged too from then on, so asking for all names before printing any tags them all. A tag that
 * is a number stays even if `width` is too small for it. The caller frees the text. */
__attribute__((returns_nonnull)) char *distinct_name(struct distinct_names *names,
						     struct name_request request);

void distinct_names_free(struct distinct_names *names);

#endif
