/* What tracing has cost since the last review, as the traced threads count it. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_METER_H
#define LUGE_RUNTIME_FEATURES_BUDGET_METER_H

#include "runtime/features/budget/function_set.h"
#include "runtime/record/recording.h"
#include "runtime/registry/thread.h"
#include "runtime/store/blocks.h"

/* What is known of one function. The threads add to the first two without a lock or an atomic
 * addition, and relaxed: a count that goes missing only blurs an estimate. */
struct luge_cost {
	_Atomic uint32_t calls;
	_Atomic uint32_t ticks;   /* in those calls, each counted up to a limit */
	_Atomic uint32_t verdict; /* its latest: see verdict.h */
	/* Until when it is to stay coarse, and how long its calls took before. */
	_Atomic uint32_t coarse_verdict;
	_Atomic uint32_t exact_ticks;
};

/* One module's, for one recording. It is never freed. */
struct luge_module_costs {
	/* NULL while there is no memory for it. It is stored last, and sequentially consistent, so
	 * whoever finds it finds the rest. */
	struct luge_cost *_Atomic functions;
	struct luge_module *module;
	struct luge_module_costs *next;
	struct luge_function_set ran;       /* those with calls */
	struct luge_function_set condemned; /* those whose verdict is yet to be carried out */
	struct luge_function_set throttled;
	struct luge_function_set to_coarsen;
	struct luge_function_set coarsened;
	bool is_new; /* the board has yet to be read for it; under the runtime lock */
};

/* The totals are of the active recording. They are relaxed, as they publish nothing. */
struct luge_meter {
	struct luge_module_key costs; /* a struct luge_module_costs for each slot */
	struct luge_thread_key
		last_cpu; /* a uint64_t: the thread's CPU time when it last counted */
	/* Unloaded modules included. Any thread may follow these lists at any time. */
	struct luge_module_costs *_Atomic first[LUGE_SLOTS];
	_Atomic uint64_t events; /* that read the clock */
	_Atomic uint64_t coarse_events;
	_Atomic uint64_t refill_ns;
	_Atomic uint64_t span_ns; /* the CPU time over which their threads made those events */
	_Atomic bool is_calm;     /* the last review found the cost near the budget or below */
};

extern struct luge_meter luge_meter __attribute__((visibility("hidden")));

#define LUGE_EACH_MODULE_COSTS(costs, recording) /* NOLINTNEXTLINE(bugprone-macro-parentheses) */ \
	for (struct luge_module_costs *costs = luge_meter.first[(recording)->slot]; costs;        \
	     (costs) = (costs)->next)

/* Sled code, as are the next four. */
static inline struct luge_module_costs *luge_costs_of(const struct luge_module *module,
						      enum luge_slot slot)
{
	return (struct luge_module_costs *)luge_module_state(module, luge_meter.costs) + slot;
}

static inline volatile uint8_t *luge_use_of(const struct luge_module_costs *costs,
					    enum luge_slot slot, uint32_t index)
{
	return &costs->module->uses[index].recording[slot];
}

/* Returns the total before. */
static inline uint64_t luge_meter_add(_Atomic uint64_t *total, uint64_t more)
{
	return atomic_fetch_add_explicit(total, more, memory_order_relaxed);
}

/* No call counts as longer. */
static inline uint32_t luge_meter_length(uint64_t ticks)
{
	enum { LONG_CALL_TICKS = 1 << 14 };

	return (uint32_t)(ticks < LONG_CALL_TICKS ? ticks : LONG_CALL_TICKS);
}

/* `ticks` is the sum of their luge_meter_length(). Returns whether the function is coarse. */
static inline bool luge_meter_count_calls(enum luge_slot slot, uint32_t id, uint32_t more,
					  uint32_t ticks)
{
	const struct luge_module *module = luge_module_of(id);
	const struct luge_module_costs *costs = module ? luge_costs_of(module, slot) : NULL;
	struct luge_cost *functions = costs ? costs->functions : NULL;

	if (!functions || id - module->unit.first_id >= module->unit.count)
		return false;

	struct luge_cost *cost = &functions[id - module->unit.first_id];
	const uint32_t calls = atomic_load_explicit(&cost->calls, memory_order_relaxed);
	const uint32_t before = atomic_load_explicit(&cost->ticks, memory_order_relaxed);

	atomic_store_explicit(&cost->calls, calls + more, memory_order_relaxed);
	atomic_store_explicit(&cost->ticks, before + ticks, memory_order_relaxed);
	luge_function_set_add(&costs->ran, id - module->unit.first_id);
	return *luge_use_of(costs, slot, id - module->unit.first_id) & LUGE_USE_COARSE;
}

/* Once. */
void luge_meter_init(void);

/* These two need the runtime lock. The first makes room for a module's costs, if it has none. The
 * second forgets all that an earlier recording in this slot has left. */
void luge_meter_add_module(const struct luge_recording *recording, struct luge_module *module);
void luge_meter_wipe(const struct luge_recording *recording);

/* The rest is async-signal-safe. */

/* Counts the events and calls in the first `used` words of a block, up to any that is blank. */
void luge_meter_count_block(const struct luge_recording *recording, const struct luge_block *block,
			    uint32_t used);

/* Adds the calling thread's CPU time since it last called this to that total. */
void luge_meter_count_time(_Atomic uint64_t *total);

/* Forgets one function's calls. */
void luge_meter_clear_calls(const struct luge_module_costs *costs, uint32_t index);

/* Forgets all calls and the totals, which were another process's or another recording's. */
void luge_meter_restart(const struct luge_recording *recording);

#endif
