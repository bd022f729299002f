/* The functions of a binary on disk that match a glob and have sleds, or may be given some in a run
 * with the options at hand; with their DWARF. */
#ifndef LUGE_CLI_RECORD_SLEDDED_H
#define LUGE_CLI_RECORD_SLEDDED_H

#include "cli/core/words.h"
#include "common/options.h"
#include "reader/symbols/parameters.h"

struct sledded {
	const char *path;
	const char *symbol;
	const char *name;
	uint64_t address;
	struct parameter_reader *parameters; /* has chosen it; NULL if it is not described */
};

typedef void sledded_visitor(const struct sledded *function, void *context);

/* Returns how many there are, which is 0 for a file that is no binary. `visit` may be NULL. */
size_t sledded_each(struct pool *pool, const struct luge_options *options, const char *path,
		    const char *glob, sledded_visitor *visit, void *context);

/* A list of the paths that exist, less those that lead to the same file as an earlier one. */
struct words sledded_distinct(const struct words *paths);

#endif
