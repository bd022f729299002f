/* The list of the latest slow calls, and which of them become incidents. */
#ifndef LUGE_RUNTIME_STORE_SLOW_CALLS_H
#define LUGE_RUNTIME_STORE_SLOW_CALLS_H

#include "runtime/store/directory.h"

/* Lists the call, and makes it an incident. Past the rate limit it takes the place of the mildest
 * recent one, so those are always the latest and the worst. A call whose `number` is 0 is new, and
 * gets one; any other is brought up to date. Returns whether a sweep may now free something. */
bool luge_slow_calls_add(struct luge_directory *directory, struct luge_slow_call *call,
			 uint64_t threshold_ticks);

/* Only brings its end and flags up to date, wherever it still stands. */
void luge_slow_calls_update(struct luge_directory *directory, const struct luge_slow_call *call);

/* Takes back a call that has turned out not to have been slow. */
void luge_slow_calls_retract(struct luge_directory *directory, uint64_t number);

#endif
