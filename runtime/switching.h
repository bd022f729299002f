/* Makes the sleds do what their users want. Needs luge_modules_hold(). */
#ifndef LUGE_RUNTIME_SWITCHING_H
#define LUGE_RUNTIME_SWITCHING_H

#include "runtime/module.h"

/* For the module's functions from `first` up to `end`, counted from 0. Returns 0, or -errno with
 * luge_error() set. */
int luge_switch_functions(struct luge_module *module, uint32_t first, uint32_t end);

/* For every function. Goes on after an error, and returns the first. */
int luge_switch_all(void);

#endif
