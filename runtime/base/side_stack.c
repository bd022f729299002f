#include "runtime/base/side_stack.h"

#include "runtime/base/fork.h"

struct luge_side_stack *_Atomic luge_side_stacks;

bool luge_is_on_side_stack(void)
{
	const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);

	for (const struct luge_side_stack *stack = luge_side_stacks; stack; stack = stack->next)
		if ((uintptr_t)(stack + 1) - frame < LUGE_SIDE_STACK_SIZE)
			return true;
	return false;
}

void luge_side_stacks_forked(void)
{
	for (struct luge_side_stack *stack = luge_side_stacks; stack; stack = stack->next)
		if (stack->user != luge_os_local())
			stack->user = NULL;
}

void luge_side_job_run(void *job)
{
	const struct luge_side_job *own = job;
	struct luge_guard guard;

	luge_guard_enter_blocked(&guard);
	luge_notice_fork();
	own->work(own->context, &guard);
	luge_guard_leave_blocked(&guard);
}
