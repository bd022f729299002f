/* Redirects calls from one image to another, by rewriting the callers' address tables. Unlike an
 * exported wrapper, this can begin at any time, and costs nothing before. */
#ifndef LUGE_RUNTIME_LINUX_IMPORTS_H
#define LUGE_RUNTIME_LINUX_IMPORTS_H

#include "runtime/cpu.h"

struct luge_import {
	const char *name;
	luge_callee *target;
};

/* In every image that has been relocated. The engine must be held. */
void luge_imports_redirect(const struct luge_import *imports, size_t count);

#endif
