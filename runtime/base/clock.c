#include "runtime/base/clock.h"

#include <string.h>

/* A pair whose readings are further apart than this was interrupted. */
enum { CLOSE_TICKS = 400, PAIR_TRIES = 4 };

struct luge_clock luge_clock;

void luge_clock_adopt(enum luge_clock_source source)
{
	luge_clock.source = source;
	luge_clock.first = luge_clock_pair();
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

double luge_clock_ticks_per_ns(void)
{
	const struct luge_clock_pair first = luge_clock.first;
	const struct luge_clock_pair now = luge_clock_pair();

	if (now.ns <= first.ns || now.ticks <= first.ticks)
		return 1;
	return (double)(now.ticks - first.ticks) / (double)(now.ns - first.ns);
}
