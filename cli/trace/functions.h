/* The trace's one table of functions, and how each process's ids lead into it. */
#ifndef LUGE_CLI_TRACE_FUNCTIONS_H
#define LUGE_CLI_TRACE_FUNCTIONS_H

#include "cli/trace/private.h"

/* Adds the functions that stand before FIRST_REAL_FUNCTION. */
void functions_start(struct trace *trace);

void functions_free(struct trace *trace);

/* Returns the module's index, which is an earlier one's if the two are alike. `payload` holds at
 * least the rows, and has a NUL after its `size` bytes. */
uint32_t module_add(struct trace *trace, uint32_t file, const struct luge_module_chunk *chunk,
		    const char *payload, size_t size);

/* Valid until it is asked for another process. */
const struct id_map *process_ids(struct trace *trace, size_t process);

static inline uint32_t id_function(const struct id_map *ids, uint32_t id)
{
	return id < ids->count ? ids->functions[id] & ~ID_SWITCHED : FUNCTION_UNKNOWN;
}

/* The last time that the id was switched up to `ns`, or NULL. */
const struct function_switch *last_switch(const struct process_data *process, uint32_t id,
					  uint64_t ns);

/* What follows the last slash. */
const char *last_part(const char *path);

#endif
