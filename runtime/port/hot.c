#include "runtime/port/hot.h"

/* In bss, so that it is anonymous memory, which is all that the kernel can wipe. */
_Alignas(LUGE_LARGEST_PAGE) struct luge_hot luge_hot;

void luge_new_generation(void)
{
	/* Apart from luge_hot, so that a child goes on counting where its parent was. */
	static _Atomic uint32_t count;

	/* Spread out, so that no change in the time's high half can undo a change of generation. */
	luge_hot.generation = ++count * 0x9e3779b1U | 1U << 31;
	/* Afterwards, and both sequentially consistent: coarse events check only the tick, and a
	 * thread that adopts this one goes on to find the generation. */
	luge_new_tick();
}

uint32_t luge_new_tick(void)
{
	/* Apart from luge_hot, as above. */
	static _Atomic uint32_t count;

	return atomic_exchange(&luge_hot.tick, ++count << 1 | 1);
}
