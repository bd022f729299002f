/* Has ClickHouse sum the selected runs by call path, and fetches the sums with their names. */
#ifndef LUGE_CLI_STORE_FETCH_H
#define LUGE_CLI_STORE_FETCH_H

#include "cli/store/selection.h"
#include "cli/store/tables.h"

struct fetched_path {
	uint64_t figures[FIGURES];
	uint64_t parent;
	uint64_t function;
	bool is_named; /* the store has those two */
};

struct fetched_function {
	uint64_t id;
	char *symbol;
	char *module;
	char *module_build;
	uint64_t number;
	uint64_t address;
};

struct fetched {
	uint64_t runs;
	uint64_t hosts;
	uint64_t runs_with_waits;
	uint64_t runs_begun_earlier; /* than the period */
	/* For the period, and only those that a trace has a place for. */
	uint64_t totals[TOTALS];
	struct fetched_path *paths; /* by id */
	size_t path_count;
	struct fetched_function *functions;
	size_t function_count;
};

/* Ends the program on a failure, or if nothing is selected. */
struct fetched store_fetch(const struct address *address, const struct store_selection *selection);

/* NULL if there is none. */
struct fetched_path *fetched_path_of(const struct fetched *fetched, uint64_t id);

void fetched_free(struct fetched *fetched);

#endif
