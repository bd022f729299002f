#include "runtime/base/clock.h"

#include <stdatomic.h>
#include <string.h>

/* A pair whose readings are further apart than this was interrupted. */
enum { CLOSE_TICKS = 400, PAIR_TRIES = 4 };

enum {
	STEADY_NS = 1000000,  /* so long a measurement is good to well within MOST_DRIFT */
	FEW_TICKS = 1 << 25,  /* too few to hold a suspend */
	SPIN_NS = 200000,     /* how long it takes to measure the rate afresh */
	MOST_SPINS = 1 << 16, /* in case the program has stopped the clock */
	LEAST_JUMP_NS = 1000000,
};

static const double MOST_DRIFT = 0.02;

struct luge_clock luge_clock;

void luge_clock_adopt(enum luge_clock_source source)
{
	luge_clock.source = source;
	luge_clock.first = luge_clock_pair();
	luge_clock.steady_ticks_per_ns = 0;
	luge_clock.checked_ticks = luge_clock.first.ticks;
	luge_clock.checked_ns = luge_clock.first.ns;
}

void luge_clock_choose(void)
{
	static const char name[] = "LUGE_CLOCK=";
	char **slot = luge_os_is_privileged() ? NULL : luge_os_environment_slot(name);
	const char *asked = slot ? *slot + strlen(name) : "";
	const bool counter = !strcmp(asked, "counter") ||
			     (strcmp(asked, "monotonic") != 0 && luge_os_counter_is_trusted());

	luge_clock_adopt(counter ? LUGE_CLOCK_COUNTER : LUGE_CLOCK_MONOTONIC);
}

/* `estimate` is sequentially consistent, so whoever sees it set sees what it goes on from. */
void luge_clock_begin_estimating(bool has_counter)
{
	const bool counts = has_counter && luge_clock.source == LUGE_CLOCK_COUNTER;

	if (!luge_clock.estimate) {
		luge_clock.true_source = luge_clock.source;
		luge_clock.ticks_per_ns = luge_clock_ticks_per_ns();
		luge_clock.last = luge_clock_pair();
	}
	luge_clock.estimate = counts ? LUGE_ESTIMATE_FROM_COUNTER : LUGE_ESTIMATE_COARSE;
	if (!counts)
		luge_clock.source = LUGE_CLOCK_MONOTONIC;
}

void luge_clock_end_estimating(void)
{
	luge_clock.source = luge_clock.true_source;
	luge_clock.estimate = LUGE_ESTIMATE_NONE;
}

static struct luge_clock_pair estimate_pair(void)
{
	const struct luge_clock_pair last = luge_clock.last;

	if (luge_clock.estimate == LUGE_ESTIMATE_FROM_COUNTER) {
		const uint64_t ticks = luge_cpu_counter();
		const double since = ticks > last.ticks ? (double)(ticks - last.ticks) : 0;

		return (struct luge_clock_pair){
			ticks, last.ns + (uint64_t)(since / luge_clock.ticks_per_ns)
		};
	}

	const uint64_t ns = luge_os_coarse_ns();
	const uint64_t since = ns > last.ns ? ns - last.ns : 0;

	return (struct luge_clock_pair){
		last.ticks + (uint64_t)((double)since * luge_clock.ticks_per_ns), last.ns + since
	};
}

void luge_clock_read_monotonic(uint64_t *ticks)
{
	*ticks = luge_clock.estimate ? estimate_pair().ticks : luge_os_monotonic_ns();
}

struct luge_clock_pair luge_clock_pair(void)
{
	struct luge_clock_pair best = { 0 };
	uint64_t best_spread = UINT64_MAX;

	if (luge_clock.estimate)
		return estimate_pair();
	if (luge_clock.source == LUGE_CLOCK_MONOTONIC) {
		best.ns = luge_os_monotonic_ns();
		return (struct luge_clock_pair){ best.ns, best.ns };
	}
	for (int i = 0; i < PAIR_TRIES && best_spread > CLOSE_TICKS; i++) {
		const uint64_t before = luge_cpu_counter();
		const uint64_t ns = luge_os_monotonic_ns();
		const uint64_t spread = luge_cpu_counter() - before;

		if (!i || spread < best_spread) {
			best = (struct luge_clock_pair){ before + (spread >> 32 ? 0 : spread / 2),
							 ns };
			best_spread = spread;
		}
	}
	return best;
}

static double rate_between(struct luge_clock_pair from, struct luge_clock_pair to)
{
	if (to.ns <= from.ns || to.ticks <= from.ticks)
		return 1;
	return (double)(to.ticks - from.ticks) / (double)(to.ns - from.ns);
}

static double measure_rate(void)
{
	const struct luge_clock_pair from = luge_clock_pair();

	for (int left = MOST_SPINS; left && luge_os_monotonic_ns() - from.ns < SPIN_NS; left--)
		continue;
	return rate_between(from, luge_clock_pair());
}

/* The steady rate is relaxed: it publishes nothing, and any thread's measurement will do. */
double luge_clock_ticks_per_ns(void)
{
	if (luge_clock.estimate)
		return luge_clock.ticks_per_ns;

	const struct luge_clock_pair now = luge_clock_pair();
	const double rate = rate_between(luge_clock.first, now);
	double steady = atomic_load_explicit(&luge_clock.steady_ticks_per_ns, memory_order_relaxed);

	if (luge_clock.source != LUGE_CLOCK_COUNTER || now.ns - luge_clock.first.ns < STEADY_NS)
		return rate;
	if (!steady)
		steady = now.ticks - luge_clock.first.ticks < FEW_TICKS ? rate : measure_rate();
	if (rate > steady * (1 - MOST_DRIFT) && rate < steady * (1 + MOST_DRIFT))
		steady = rate;
	atomic_store_explicit(&luge_clock.steady_ticks_per_ns, steady, memory_order_relaxed);
	return steady;
}

/* Relaxed: a pair that is half of one thread's and half of another's costs only a needless yes. */
bool luge_clock_has_jumped(void)
{
	if (luge_clock.source != LUGE_CLOCK_COUNTER || luge_clock.estimate)
		return false;

	const uint64_t ticks =
		atomic_load_explicit(&luge_clock.checked_ticks, memory_order_relaxed);
	const uint64_t ns = atomic_load_explicit(&luge_clock.checked_ns, memory_order_relaxed);

	if (luge_cpu_counter() - ticks < FEW_TICKS)
		return false;

	const double ticks_per_ns = luge_clock_ticks_per_ns();
	const struct luge_clock_pair now = luge_clock_pair();
	const double passed_ns = (double)(now.ns - ns);
	const double gain_ns = (double)(int64_t)(now.ticks - ticks) / ticks_per_ns - passed_ns;
	const double most_ns = LEAST_JUMP_NS + passed_ns * MOST_DRIFT;

	atomic_store_explicit(&luge_clock.checked_ticks, now.ticks, memory_order_relaxed);
	atomic_store_explicit(&luge_clock.checked_ns, now.ns, memory_order_relaxed);
	return gain_ns > most_ns || gain_ns < -most_ns;
}
