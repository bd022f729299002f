/* Makes the sleds do what their users want. */
#ifndef LUGE_RUNTIME_RECORD_SWITCHING_H
#define LUGE_RUNTIME_RECORD_SWITCHING_H

#include "runtime/registry/module.h"

/* What patched sleds call. The trampolines lead into the layers above, so those provide them. */
struct luge_trampolines {
	/* Readies them, and gives their addresses. Returns 0 or -errno. */
	int (*link)(struct luge_targets *targets);
	/* Functions with patched sleds and nothing else, for timing the fast and coarse routes. */
	void (*probe)(void);
	void (*coarse_probe)(void);
};

/* Once. */
void luge_switching_init(const struct luge_trampolines *trampolines);

/* The trampolines, linked if that has yet to be done, or NULL if they cannot be. Needs the lock. */
const struct luge_trampolines *luge_switching_trampolines(void);

/* These two need luge_modules_hold(), and return 0, or -errno with luge_error() set. */

/* For the module's functions from `first` up to `end`, counted from 0. */
int luge_switch_functions(struct luge_module *module, uint32_t first, uint32_t end);

/* For every function. Goes on after an error, and returns the first. */
int luge_switch_all(void);

#endif
