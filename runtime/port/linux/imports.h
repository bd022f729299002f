/* Redirects calls from one image to another, by rewriting the callers' address tables. Unlike an
 * exported wrapper, this can begin at any time, and costs nothing before. */
#ifndef LUGE_RUNTIME_PORT_LINUX_IMPORTS_H
#define LUGE_RUNTIME_PORT_LINUX_IMPORTS_H

#include "patcher/image/images.h"
#include "runtime/port/cpu.h"

struct luge_import {
	const char *name;
	luge_callee *wrapper;
	/* What the wrapper calls: the function's address, taken before anything was redirected. A
	 * program that is not position-independent may make that the address of a stub of its own.
	 * If the stub has been bound, this is changed to what it leads to. If not, that program's
	 * calls are not redirected. NULL if the process has no such function. */
	luge_callee *volatile *real;
};

/* One for each list of imports. It spares a call the images that the last one dealt with. */
struct luge_imports_state {
	/* Leave an import alone unless it asks for a version of glibc's. One that does not may be
	 * of another function with the same name. The other fields begin as zero. */
	bool needs_glibc_version;
	struct luge_image_mark done;
	bool is_to_wrappers;
	bool found;
};

/* To the wrappers, or back, in every image that has been relocated. Returns whether any image
 * imports any of them. One caller at a time. */
bool luge_imports_redirect(struct luge_imports_state *state, const struct luge_import *imports,
			   size_t count, bool to_wrappers);

#endif
