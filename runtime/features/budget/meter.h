/* What tracing has cost since the budget last looked, as the traced threads count it. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_METER_H
#define LUGE_RUNTIME_FEATURES_BUDGET_METER_H

#include "runtime/record/recording.h"
#include "runtime/registry/thread.h"
#include "runtime/store/blocks.h"

/* What is known of one function. The threads add to the first two without a lock or an atomic
 * addition, and relaxed: a count that goes missing only blurs an estimate. */
struct luge_cost {
	_Atomic uint32_t calls;
	_Atomic uint32_t ticks; /* in those calls, each counted up to a limit */
	uint32_t recent_calls;  /* before the last look, fading by half each second of work */
	uint32_t retry_ms;      /* when a throttled function is tried again */
	uint32_t strikes;       /* how often it has been throttled */
};

/* In each module. */
struct luge_module_costs {
	struct luge_cost *_Atomic functions; /* NULL until the budget has first looked */
};

struct luge_meter {
	struct luge_module_key costs;
	struct luge_thread_key refill_start; /* a uint64_t: the thread's CPU time in ns */
	_Atomic uint64_t events;
	_Atomic uint64_t refill_ticks;
};

extern struct luge_meter luge_meter __attribute__((visibility("hidden")));

/* Sled code, as is the next. */
static inline struct luge_module_costs *luge_costs_of(const struct luge_module *module)
{
	return luge_module_state(module, luge_meter.costs);
}

static inline void luge_meter_count_call(uint32_t id, uint64_t ticks)
{
	enum { LONG_CALL_TICKS = 1 << 14 };
	const struct luge_module *module = luge_module_of(id);
	struct luge_cost *costs = module ? luge_costs_of(module)->functions : NULL;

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

/* Hooks of the feature: they count a block's calls as its thread leaves it, and time the refill. */
void luge_meter_init(void);
void luge_meter_block_ending(struct luge_recording *recording, const struct luge_block *block);
void luge_meter_block_replaced(struct luge_recording *recording, bool is_new);

#endif
