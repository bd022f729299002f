/* The names of a module's functions, read from its file. Needs luge_modules_hold(). */
#ifndef LUGE_RUNTIME_RECORD_NAMES_H
#define LUGE_RUNTIME_RECORD_NAMES_H

#include "runtime/record/description.h"
#include "runtime/registry/module.h"

struct luge_names {
	const struct luge_module *module;
	const char **mangled; /* for each function; NULL where it has no name */
	uint32_t *sizes;      /* likewise; 0 where that is unknown */
	uint32_t symbol_count;
	bool has_file;
	struct luge_image_file file;
};

/* Returns false if there is no memory. With no file, the functions are only nameless. */
bool luge_names_open(struct luge_names *names, struct luge_module *module);
void luge_names_close(struct luge_names *names);

/* `function` counts from 0. */
static inline uint64_t luge_linked_address(const struct luge_module *module, uint32_t function)
{
	return luge_patch_function_address(&module->unit, function) - module->image.bias;
}

/* Adds the module's chunk to the trace. */
enum luge_loss luge_names_write(const struct luge_names *names,
				struct luge_description *description);

#endif
