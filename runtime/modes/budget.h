/* `budget`: a thread that weighs what tracing costs against the time that the program works, and
 * switches functions off and on to stay within the share allowed. */
#ifndef LUGE_RUNTIME_MODES_BUDGET_H
#define LUGE_RUNTIME_MODES_BUDGET_H

#include "runtime/modes/service.h"
#include "runtime/record/blocks.h"

/* What is known of one function. The threads add to the first two without a lock or an atomic
 * addition: a count that goes missing only blurs an estimate. */
struct luge_cost {
	_Atomic uint32_t calls;
	_Atomic uint32_t ticks; /* in those calls, each counted up to a limit */
	uint32_t recent_calls;  /* before the last look, fading by half each second of work */
	uint32_t retry_ms;      /* when a throttled function is tried again */
	uint32_t strikes;       /* how often it has been throttled */
};

/* Fit to run straight from a sled. */
static inline void luge_budget_count_call(uint32_t id, uint64_t ticks)
{
	enum { LONG_CALL_TICKS = 1 << 14 };
	const struct luge_module *module = luge_module_of(id);
	struct luge_cost *costs = module ? module->costs : NULL;

	if (!costs || id - module->unit.first_id >= module->unit.count)
		return;

	struct luge_cost *cost = &costs[id - module->unit.first_id];
	const uint32_t calls = atomic_load_explicit(&cost->calls, memory_order_relaxed);
	const uint32_t before = atomic_load_explicit(&cost->ticks, memory_order_relaxed);

	atomic_store_explicit(&cost->calls, calls + 1, memory_order_relaxed);
	atomic_store_explicit(&cost->ticks,
			      before +
				      (uint32_t)(ticks < LONG_CALL_TICKS ? ticks : LONG_CALL_TICKS),
			      memory_order_relaxed);
}

/* Counts the calls in a block that its thread is about to leave. */
void luge_budget_sample(struct luge_recording *recording, const struct luge_block *block);

extern struct luge_service luge_budget_service;

#endif
