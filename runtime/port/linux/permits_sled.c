#include "runtime/port/linux/permits.h"

bool luge_os_may(unsigned calls)
{
	struct luge_thread_permits *own = &luge_thread_permits;

	if (!own->has_asked) {
		own->refused |= luge_permits.refused_to_new;
		/* A signal handler that finds this set finds the refusals too. */
		__atomic_signal_fence(__ATOMIC_RELEASE);
		own->has_asked = true;
	}
	return !(calls & (own->refused | own->refused_to_child | luge_permits.refused_to_all));
}

uint32_t luge_permits_enter(void)
{
	for (;;) {
		const uint32_t turn = luge_permits.turn;

		luge_permits.stretches[turn & 1]++;
		if (turn == luge_permits.turn)
			return luge_permits.forks << 1 | (turn & 1);
		luge_permits.stretches[turn & 1]--;
	}
}

void luge_permits_leave(uint32_t ticket)
{
	if ((ticket & ~1U) == luge_permits.forks << 1)
		luge_permits.stretches[ticket & 1]--;
}
