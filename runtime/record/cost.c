#include "runtime/record/cost.h"

#include "common/clock.h"
#include "runtime/base/clock.h"
#include "runtime/record/switching.h"

enum {
	CALLS = 128,
	ROUNDS = 3,
	/* Of an exact event's time, the part that a program's own work fills where it can. */
	OVERLAPPING_PART = 5,
	/* Of a sink's work there, the part that does not fit beside the reading of the counter. */
	UNHIDDEN_PART = 4,
	WORDS = CALLS * (LUGE_ENTRY_WORDS + LUGE_EXIT_WORDS),
};

/* Runs the real trampolines into a buffer of its own. The guard has put the thread's cursor away,
 * so the field is free to use. */
static void run_probe(void (*probe)(void))
{
	static uint32_t records[WORDS];
	struct luge_local *local = luge_os_local();

	const uint64_t deadline = atomic_exchange(&local->deadline, LUGE_NO_DEADLINE);

	local->cursor = (uint64_t)(uintptr_t)records << 16 | (CURSOR_ROOM + WORDS);
	local->tick = luge_hot.tick;
	if (luge_clock.source == LUGE_CLOCK_COUNTER)
		local->fast_epoch = (uint32_t)(luge_cpu_counter() >> 32) ^ luge_hot.generation;
	for (int i = 0; i < CALLS; i++)
		probe();
	local->cursor = 0;
	local->tick = LUGE_NO_TICK;
	local->fast_epoch = 0;
	local->deadline = deadline;
}

static void read_clock(void)
{
	luge_clock_ticks();
	luge_clock_ticks();
}

/* Picoseconds for each of its two events. */
static uint32_t time_probe(void (*probe)(void))
{
	uint64_t best = UINT32_MAX;

	for (int round = 0; round < ROUNDS; round++) {
		const uint64_t start = luge_monotonic_ns();

		run_probe(probe);

		const uint64_t ps = (luge_monotonic_ns() - start) * 1000 / CALLS / 2;

		best = ps < best ? ps : best;
	}
	return (uint32_t)best;
}

struct luge_event_costs luge_event_costs(const struct luge_sink *sink)
{
	const struct luge_trampolines *trampolines = luge_switching_trampolines();

	if (!trampolines)
		return (struct luge_event_costs){ 0 };

	const uint32_t coarse = time_probe(trampolines->coarse_probe);
	const uint32_t exact = luge_clock.source == LUGE_CLOCK_COUNTER
				       ? time_probe(trampolines->probe)
				       : time_probe(read_clock) + 3 * coarse;
	const uint32_t extra = (uint32_t)(sink->extra_cost * coarse);

	/* The sink's work either overlaps with the reading, or has to wait for it. */
	return (struct luge_event_costs){ luge_cpu_counter_overlaps()
						  ? exact - exact / OVERLAPPING_PART +
							    extra / UNHIDDEN_PART
						  : exact + extra * 3 / 2,
					  coarse + extra };
}
