#include "runtime/event/aside.h"

#include "runtime/cpu.h"
#include "runtime/engine.h"

enum { STACK_SIZE = 128 << 10 };

/* Stands at the top of its stack. There are as many as threads have ever needed at once. */
struct side_stack {
	_Alignas(16) struct side_stack *next;
	struct luge_local *_Atomic user;
};

static struct side_stack *_Atomic stacks;

static struct side_stack *take_stack(void)
{
	struct luge_local *local = luge_os_local();

	for (struct side_stack *stack = stacks; stack; stack = stack->next) {
		struct luge_local *nobody = NULL;

		if (!stack->user && atomic_compare_exchange_strong(&stack->user, &nobody, local))
			return stack;
	}

	char *memory = luge_os_allocate(STACK_SIZE);

	if (!memory)
		return NULL;

	struct side_stack *stack = (struct side_stack *)(memory + STACK_SIZE) - 1;

	stack->user = local;
	stack->next = stacks;
	while (!atomic_compare_exchange_weak(&stacks, &stack->next, stack))
		continue;
	return stack;
}

void luge_aside_forget_others(void)
{
	for (struct side_stack *stack = stacks; stack; stack = stack->next)
		if (stack->user != luge_os_local())
			stack->user = NULL;
}

struct job {
	luge_aside_work *work;
	void *context;
};

static void run_job(void *argument)
{
	const struct job *job = argument;
	struct luge_quiet quiet;

	luge_quiet_mute(&quiet);
	luge_engine_notice_fork();
	job->work(job->context, &quiet);
	luge_quiet_unmute(&quiet);
}

static void switch_stacks(struct job *job)
{
	luge_signals signals;

	luge_os_block_signals(&signals);

	struct side_stack *stack = take_stack();

	if (stack) {
		luge_cpu_call_on_stack(job, run_job, stack);
		/* Release, paired with the exchange in take_stack(): we have left it. */
		atomic_store_explicit(&stack->user, NULL, memory_order_release);
	} else {
		luge_cpu_call_saving_all((uintptr_t)job, 0, 0, (luge_callee *)run_job);
	}
	luge_os_restore_signals(&signals);
}

void luge_aside(luge_aside_work *work, void *context)
{
	struct job job = { work, context };

	if (LUGE_OS_CALLS_KEEP_VECTORS)
		switch_stacks(&job);
	else
		luge_cpu_call_saving_all((uintptr_t)&job, 0, 0, (luge_callee *)switch_stacks);
}
