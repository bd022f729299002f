/* Spaces out the attempts at something that keeps failing, such as taking memory: from a
 * millisecond apart to a second. */
#ifndef LUGE_RUNTIME_BASE_BACKOFF_H
#define LUGE_RUNTIME_BASE_BACKOFF_H

#include "runtime/base/clock.h"

#include <stdatomic.h>
#include <stdbool.h>

/* All zero allows an attempt. Threads may share one: a race only makes an attempt early or late. */
struct luge_backoff {
	_Atomic uint64_t wait_ns; /* 0 unless the last attempt failed */
	_Atomic uint64_t until_ticks;
};

/* Sled code, as is the next. */
static inline bool luge_backoff_is_failing(const struct luge_backoff *backoff)
{
	return backoff->wait_ns;
}

static inline bool luge_backoff_allows(const struct luge_backoff *backoff)
{
	return !luge_backoff_is_failing(backoff) || luge_clock_ticks() >= backoff->until_ticks;
}

/* Takes the outcome of an attempt, and returns it. */
bool luge_backoff_note(struct luge_backoff *backoff, bool succeeded);

#endif
