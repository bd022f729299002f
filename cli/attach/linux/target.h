/* What must be known of a process before any thread of it is stopped. For a tracer (tracer.h). */
#ifndef LUGE_CLI_ATTACH_LINUX_TARGET_H
#define LUGE_CLI_ATTACH_LINUX_TARGET_H

#include "cli/attach/linux/images.h"

/* Addresses are those of the process. */
struct target {
	pid_t pid;
	int memory;
	struct images images;
	const struct image *libc;
	bool is_musl;
	bool has_other_allocator;       /* or another pthread_create than the C library's */
	struct luge_range syscall;      /* the C library's function of that name */
	struct luge_range loader_state; /* glibc's, which holds its locks */
	uint64_t return_address;        /* where there is room for cpu_return_code */
	uint64_t errno_location;
	uint64_t pthread_create;
	uint64_t pthread_detach;
	uint64_t pthread_self;
	uint64_t sleep;
};

/* Fails if the process cannot be attached to. It only reads. */
void target_examine(struct target *target, pid_t pid);

/* Again, after a library has been loaded. */
void target_list_images(struct target *target);

/* The function of LUGE_NOTE_ATTACH in the runtime that is in charge, or 0 if there is no runtime.
 * Fails for one that is too old. */
uint64_t target_attach_function(const struct target *target);

/* Whether the code at `address` may be running on behalf of malloc or pthread_create. */
bool target_may_hold_locks_at(const struct target *target, uint64_t address);

#endif
