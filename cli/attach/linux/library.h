/* Loading the runtime into another process. For a tracer (tracer.h). */
#ifndef LUGE_CLI_ATTACH_LINUX_LIBRARY_H
#define LUGE_CLI_ATTACH_LINUX_LIBRARY_H

#include "cli/attach/linux/loan.h"

struct library {
	const char *path;
	struct luge_span bytes;
	bool is_visible; /* the process has the same file under that path */
	uint64_t dlopen;
	uint64_t dlerror;
};

/* Fails if the process could not load it. It only reads. */
struct library library_examine(const struct target *target, const char *path);

/* The loan is of luge's own thread. */
void library_load(const struct library *library, struct loan *loan);

#endif
