#include "runtime/base/signal_queue.h"

#include "runtime/base/contract.h"

#include <signal.h>

/* A handler that left by longjmp may have reserved an item and not filled it. That item is then
 * all zeros, or has its size without LUGE_QUEUED_WHOLE. */
void luge_signal_queue_drain(struct luge_signal_queue *queue,
			     void (*take)(void *context, const void *item), void *context)
{
	const uint64_t used = queue->used;
	const uint64_t end = used < queue->capacity ? used : queue->capacity;

	LUGE_ASSERT(luge_is_guarded());
	for (uint64_t at = 0; take && at < end;) {
		const uint64_t first = queue->words[at];
		const uint32_t words = (uint32_t)first;

		if (first & LUGE_QUEUED_WHOLE && words <= end - at)
			take(context, &queue->words[at + 1]);
		at += words ? words : 1;
	}
	if (end)
		memset(queue->words, 0, end * sizeof *queue->words);
	queue->used = 0;
}

void luge_query_signal_stack(void *context, struct luge_guard *guard)
{
	struct luge_stack_query *query = context;
	stack_t stack;

	(void)guard;
	query->is_on_signal_stack =
		!sigaltstack(NULL, &stack) && !(stack.ss_flags & SS_DISABLE) &&
		query->position - (uint32_t)(uintptr_t)stack.ss_sp < stack.ss_size;
}
