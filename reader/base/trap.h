/* How a failure gets from deep inside the reader to its caller.
 *
 * Each entry point does its work under trap_run(). A failure jumps straight back there, so the code
 * in between checks no allocation. In return that code keeps all it owns in a pool (pool.h), which
 * the entry point then frees, and takes locks only outside trap_run(). A jump never crosses the
 * caller's frames, since whatever a callback asks of the reader runs under a trap of its own. */
#ifndef LUGE_READER_BASE_TRAP_H
#define LUGE_READER_BASE_TRAP_H

#include "reader/base/error.h"

#include <setjmp.h>
#include <stdbool.h>

/* All zero is ready for trap_run(). */
struct trap {
	/* Called in place of the jump if set: for a program that uses pools without trap_run(). */
	__attribute__((noreturn)) void (*handler)(const struct read_error *error);
	struct read_error *error;
	sigjmp_buf jump;
};

/* Calls `work`. Returns false, with `*error` set, if that ended in trap_fail() on this trap. */
bool trap_run(struct trap *trap, void (*work)(void *context), void *context,
	      struct read_error *error);

_Noreturn void trap_raise(struct trap *trap, const struct read_error *error);

/* trap_raise() with a new error. */
__attribute__((format(printf, 3, 4))) _Noreturn void
trap_fail(struct trap *trap, enum read_failure kind, const char *format, ...);

#endif
