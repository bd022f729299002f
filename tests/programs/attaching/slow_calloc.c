/* To be preloaded. pthread_create calls calloc, so while the file "stall" is there, this holds the
 * thread that luge has borrowed. It spoils all that a function may. */
#include "safety/check.h"
#include "safety/machine.h"

void *__libc_calloc(size_t count, size_t size);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): reserved names */
void *calloc(size_t count, size_t size)
{
	if (!access("stall", F_OK))
		dprintf(1, "stalled\n");
	while (!access("stall", F_OK))
		sched_yield();
	machine_clobber();
	errno = EDOM;
	return __libc_calloc(count, size);
}
