#include "runtime/port/hot.h"

/* In bss, so that it is anonymous memory, which is all that the kernel can wipe. */
_Alignas(LUGE_LARGEST_PAGE) struct luge_hot luge_hot;

void luge_new_generation(void)
{
	/* Apart from luge_hot, so that a child goes on counting where its parent was. */
	static _Atomic uint32_t count;

	/* Spread out, so that no change in the time's high half can undo a change of generation. */
	luge_hot.generation = ++count * 0x9e3779b1U | 1U << 31;
}
