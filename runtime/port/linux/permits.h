/* Which groups of system calls each thread may still make. A seccomp filter binds the thread that
 * installs it and those that this one starts later, or else all threads. Nothing says who started
 * a thread, so each takes on, when it first asks, all that has been refused to any. */
#ifndef LUGE_RUNTIME_PORT_LINUX_PERMITS_H
#define LUGE_RUNTIME_PORT_LINUX_PERMITS_H

#include "runtime/port/calls.h"

#include <stdbool.h>
#include <stdint.h>

/* Sled code, as are the next two. `calls` is a set of enum luge_calls. */
bool luge_os_may(unsigned calls);

/* These enclose every stretch in which the runtime asks and then calls, so that a filter for all
 * threads can wait until none acts on an old answer. They nest. */
uint32_t luge_permits_enter(void);
void luge_permits_leave(uint32_t ticket);

/* Whether `calls` have been refused to no thread, so that a new one may make them. */
bool luge_os_all_may(unsigned calls);

enum luge_permit_scope {
	LUGE_FOR_NEW_THREADS,
	LUGE_FOR_THIS_THREAD, /* and for new ones */
	LUGE_FOR_ALL_THREADS, /* waits for the others, so the caller must not be guarded */
	LUGE_FOR_VFORK_CHILD, /* the caller, until it execs or exits; its parent is not affected */
};

/* Sets of enum luge_calls. */
struct luge_refusals {
	unsigned new_threads;
	unsigned all_threads;
	unsigned this_thread;
	unsigned vfork_child;
};

/* Returns what it has added, which can be taken back should the filter not go in after all. */
struct luge_refusals luge_permits_refuse(unsigned calls, enum luge_permit_scope scope);
void luge_permits_restore(struct luge_refusals added);

/* In the child of a fork. */
void luge_permits_forked(void);

/* For a thread that may not ask the kernel. */
uint32_t luge_permits_known_process_id(void);
uint32_t luge_permits_known_thread_id(void);

/* The rest is shared by this unit's two files. */

/* All of it is sequentially consistent: either a stretch that begins sees a refusal, or whoever
 * made the refusal sees the stretch. */
struct luge_permits {
	_Atomic unsigned refused_to_new;
	_Atomic unsigned refused_to_all;
	/* Stretches are counted by the parity of the turn in which they began, so that those of an
	 * earlier turn can be waited for while others begin. */
	_Atomic uint32_t turn;
	_Atomic uint32_t stretches[2];
	uint32_t forks; /* a stretch that began before a fork is not counted in the child */
	uint32_t process_id;
};

struct luge_thread_permits {
	bool has_asked;
	unsigned refused;
	/* A child of vfork runs on its parent's memory. The kernel zeroes this as it leaves. */
	volatile uint32_t refused_to_child;
	uint32_t child_id;
};

extern struct luge_permits luge_permits __attribute__((visibility("hidden")));
extern _Thread_local struct luge_thread_permits luge_thread_permits
	__attribute__((visibility("hidden")));

#endif
