/* The one lock over patching, starting and stopping. The event path never takes it.
 *
 * Its holder may take the dynamic linker's list (luge_images_hold), but not the lock that dlopen
 * and dlsym take, and may not start a thread: dlopen calls us with that lock held. */
#ifndef LUGE_RUNTIME_ENGINE_H
#define LUGE_RUNTIME_ENGINE_H

#include "patcher/route.h"
#include "runtime/quiet.h"

struct luge_engine_hold {
	struct luge_quiet quiet;
	bool nested;
};

/* Readies the runtime on first use. Returns 0, or -errno with luge_error() set if this copy of it
 * cannot work. Nothing in os.h, cpu.h or quiet.h may be used before it has succeeded. */
int luge_engine_prepare(void);

/* Whether it has. */
bool luge_engine_is_prepared(void);

/* Prepares, then begins a quiet stretch and takes the lock. On failure nothing is held. */
int luge_engine_enter(struct luge_engine_hold *hold);
void luge_engine_leave(struct luge_engine_hold *hold);

/* Readies the trampolines on first use. The lock must be held. Returns 0 or -errno. */
int luge_engine_trampolines(const struct luge_targets **trampolines);

/* Sends every thread's next event down the slow path. */
void luge_engine_new_generation(void);

/* Catches up with a fork that ran no handlers, if there has been one. Must be quiet. */
void luge_engine_notice_fork(void);

#endif
