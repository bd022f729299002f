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

void luge_clock_read_monotonic(uint64_t *ns)
{
	*ns = luge_os_monotonic_ns();
}

struct luge_clock_pair luge_clock_pair(void)
{
	struct luge_clock_pair best = { 0 };
	uint64_t best_spread = UINT64_MAX;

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
