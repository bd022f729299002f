/* The way from sled code into ordinary C: a stack of the runtime's own, since the thread's may be
 * nearly full. */
#ifndef LUGE_RUNTIME_BASE_SIDE_STACK_H
#define LUGE_RUNTIME_BASE_SIDE_STACK_H

#include "runtime/base/guard.h"
#include "runtime/port/cpu.h"

typedef void luge_side_work(void *context, struct luge_guard *guard);

/* Sled code. Runs `work` there, guarded and with every register kept. The thread may be anywhere,
 * such as in malloc or a signal handler, so the work must be async-signal-safe and must not take
 * the runtime lock. */
void luge_on_side_stack(luge_side_work *work, void *context);

/* Sled code. Calls a function of the port that makes system calls and needs no guard, with two
 * pointers. It stays on the thread's stack, and takes far less time than the above. */
#define LUGE_CALL_FROM_SLED(function, a, b)                                                       \
	(LUGE_OS_CALLS_KEEP_VECTORS ? (function)(a, b)                                            \
				    : luge_cpu_call_saving_all((uintptr_t)(a), (uintptr_t)(b), 0, \
							       (luge_callee *)(function)))

/* For LUGE_ASSERT. */
bool luge_is_on_side_stack(void);

/* In the child of a fork: frees the stacks that the other threads were on. */
void luge_side_stacks_forked(void);

/* The rest is shared by this unit's two files. */

enum { LUGE_SIDE_STACK_SIZE = 128 << 10 };

/* Stands at the top of its stack. There are as many as threads have ever needed at once. */
struct luge_side_stack {
	_Alignas(16) struct luge_side_stack *next;
	struct luge_local *_Atomic user;
};

extern struct luge_side_stack *_Atomic luge_side_stacks __attribute__((visibility("hidden")));

struct luge_side_job {
	luge_side_work *work;
	void *context;
};

/* Takes a struct luge_side_job, once signals are blocked and the registers are saved. */
__attribute__((visibility("hidden"))) void luge_side_job_run(void *job);

#endif
