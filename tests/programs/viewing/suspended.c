/* A fiber's task does nearly all its work, waits while much else runs, and then ends at once. */
#include <ucontext.h>

#define CALLED __attribute__((noinline, disable_tail_calls, xray_always_instrument))

static ucontext_t scheduler, fiber;
static char stack[1 << 18];
static volatile long sink;

CALLED static void leaf(void)
{
	sink++;
}

CALLED static void work(long calls)
{
	while (calls--)
		leaf();
}

CALLED static void task(void)
{
	work(300000);
	swapcontext(&fiber, &scheduler);
	leaf();
}

int main(void)
{
	getcontext(&fiber);
	fiber.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof stack };
	fiber.uc_link = &scheduler;
	makecontext(&fiber, task, 0);
	for (int turn = 0; turn < 2; turn++) {
		swapcontext(&scheduler, &fiber);
		work(700000);
	}
	return 0;
}
