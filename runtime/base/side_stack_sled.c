#include "runtime/base/side_stack.h"

#include "patcher/write/valgrind.h"
#include "runtime/port/cpu.h"

static struct luge_side_stack *take_stack(void)
{
	struct luge_local *local = luge_os_local();

	for (struct luge_side_stack *stack = luge_side_stacks; stack; stack = stack->next) {
		struct luge_local *nobody = NULL;

		if (!stack->user && atomic_compare_exchange_strong(&stack->user, &nobody, local))
			return stack;
	}

	char *memory = luge_os_allocate(LUGE_SIDE_STACK_SIZE);

	if (!memory)
		return NULL;
	luge_valgrind_stack_added(memory, LUGE_SIDE_STACK_SIZE);

	struct luge_side_stack *stack =
		(struct luge_side_stack *)(memory + LUGE_SIDE_STACK_SIZE) - 1;

	stack->user = local;
	stack->next = luge_side_stacks;
	while (!atomic_compare_exchange_weak(&luge_side_stacks, &stack->next, stack))
		continue;
	return stack;
}

/* Without memory for a stack, the job runs on the thread's own. */
static void switch_stacks(struct luge_side_job *job)
{
	luge_signals signals;

	luge_os_block_signals(&signals);

	struct luge_side_stack *stack = take_stack();

	if (stack) {
		luge_cpu_call_on_stack(job, luge_side_job_run, stack);
		/* Release, paired with the exchange in take_stack(): the next user's writes to the
		 * stack come after ours. */
		atomic_store_explicit(&stack->user, NULL, memory_order_release);
	} else {
		luge_cpu_call_saving_all((uintptr_t)job, 0, 0, (luge_callee *)luge_side_job_run);
	}
	luge_os_restore_signals(&signals);
}

void luge_on_side_stack(luge_side_work *work, void *context)
{
	struct luge_side_job job = { work, context };

	if (LUGE_OS_CALLS_KEEP_VECTORS)
		switch_stacks(&job);
	else
		luge_cpu_call_saving_all((uintptr_t)&job, 0, 0, (luge_callee *)switch_stacks);
}
