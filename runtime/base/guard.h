/* The guard against re-entry, around the runtime's own work. While a thread is guarded, no signal
 * handler runs on it, no cancellation acts, and traced code that the runtime itself calls, such as
 * the program's own malloc, raises no event. errno is kept. Guards nest. */
#ifndef LUGE_RUNTIME_BASE_GUARD_H
#define LUGE_RUNTIME_BASE_GUARD_H

#include "runtime/port/os.h"

struct luge_guard {
	luge_signals signals;
	int saved_errno;
	int cancel_state;
	/* Taken from struct luge_local, and put back on leaving. A refill changes them here. */
	uint64_t cursor;
	uint32_t fast_epoch;
};

void luge_guard_enter(struct luge_guard *guard);
void luge_guard_leave(struct luge_guard *guard);

/* The same, for a caller that has blocked signals itself. */
void luge_guard_enter_blocked(struct luge_guard *guard);
void luge_guard_leave_blocked(struct luge_guard *guard);

/* For LUGE_ASSERT. An event enters the guard only once it has saved every register, so the first
 * also shows that ordinary C may run. */
bool luge_is_guarded(void);
bool luge_signals_are_blocked(void);

#endif
