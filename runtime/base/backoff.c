#include "runtime/base/backoff.h"

enum { FIRST_WAIT_NS = 1000000, LONGEST_WAIT_NS = 1000000000 };

bool luge_backoff_note(struct luge_backoff *backoff, bool succeeded)
{
	if (succeeded) {
		backoff->wait_ns = 0;
		return true;
	}

	const uint64_t doubled = backoff->wait_ns ? 2 * backoff->wait_ns : FIRST_WAIT_NS;
	const uint64_t wait_ns = doubled < LONGEST_WAIT_NS ? doubled : LONGEST_WAIT_NS;

	backoff->until_ticks =
		luge_clock_ticks() + (uint64_t)((double)wait_ns * luge_clock_ticks_per_ns());
	backoff->wait_ns = wait_ns;
	return false;
}
