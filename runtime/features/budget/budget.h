/* `budget`: keeps what tracing costs within a share of the time that the program works. The traced
 * threads count (meter.h) and decide (review.h), the run's processes share what they find
 * (board.h), and a thread of the runtime makes functions coarse (coarsen.h) and switches them off
 * and on (throttle.h). */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_BUDGET_H
#define LUGE_RUNTIME_FEATURES_BUDGET_BUDGET_H

#include "runtime/base/side_stack.h"
#include "runtime/record/feature.h"

extern const struct luge_feature luge_budget_feature;

/* Calls that the meter has yet to hear of. */
struct luge_call_count {
	uint32_t all;
	uint32_t coarse;
};

/* Sled code, for calls that leave no record in a block. Counts one, and returns true now and then:
 * the caller then has luge_budget_consider() run. `*calls` is the caller's own count. */
bool luge_budget_count_call(struct luge_call_count *calls, uint32_t id, uint64_t ticks);

/* Takes nothing. Acts on what has been counted, if that is due. */
luge_side_work luge_budget_consider;

/* Sled code: a recording's `event_lost`. */
void luge_budget_count_lost(struct luge_recording *recording, uint32_t tag);

#endif
