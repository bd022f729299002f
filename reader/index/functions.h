/* Builds the trace's one table of functions from the modules of all its processes. */
#ifndef LUGE_READER_INDEX_FUNCTIONS_H
#define LUGE_READER_INDEX_FUNCTIONS_H

#include "common/format.h"
#include "reader/index/loader.h"

/* Adds the functions that stand before FIRST_REAL_FUNCTION. */
void functions_start(struct loader *loader);

/* The function of the module that begins at the address or holds it, or NULL. */
const struct function_extent *module_extent_at(const struct trace_module *module, uint64_t address);

/* Returns the module's index, which is an earlier one's if the two are alike. `payload` holds at
 * least the rows, and has a NUL after its `size` bytes. */
uint32_t module_add(struct loader *loader, uint32_t file, const struct luge_module_chunk *chunk,
		    const char *payload, size_t size);

#endif
