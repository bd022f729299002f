#include "runtime/base/signal_queue.h"

#include "runtime/base/contract.h"

#include <signal.h>
#include <string.h>

/* A handler that left by longjmp may have reserved an item and not filled it. That item is then
 * all zeros, or has its size without LUGE_QUEUED_WHOLE. */
static void drain_segment(uint64_t *segment, uint64_t end,
			  void (*take)(void *context, const void *item), void *context)
{
	for (uint64_t at = 0; take && at < end;) {
		const uint64_t first = segment[at];
		const uint32_t words = (uint32_t)first;

		if (first & LUGE_QUEUED_WHOLE && words <= end - at)
			take(context, &segment[at + 1]);
		at += words ? words : 1;
	}
	memset(segment, 0, end * sizeof *segment);
}

void luge_signal_queue_drain(struct luge_signal_queue *queue,
			     void (*take)(void *context, const void *item), void *context)
{
	const uint64_t used = queue->used;
	const uint64_t end = used < queue->capacity ? used : queue->capacity;

	LUGE_ASSERT(luge_is_guarded() &&
		    queue->capacity <= luge_queue_segment_start(LUGE_QUEUE_SEGMENTS));
	for (unsigned i = 0; luge_queue_segment_start(i) < end; i++) {
		const uint64_t next = luge_queue_segment_start(i + 1);
		uint64_t *segment = queue->segments[i];

		if (segment)
			drain_segment(segment,
				      (next < end ? next : end) - luge_queue_segment_start(i), take,
				      context);
	}
	queue->used = 0;
}

/* A handler may have mapped it since the caller looked. */
void luge_signal_queue_map(void *context, struct luge_guard *guard)
{
	const struct luge_segment_request *request = context;
	uint64_t *_Atomic *segment = &request->queue->segments[request->segment];

	(void)guard;
	if (!*segment)
		*segment = luge_os_allocate(LUGE_QUEUE_FIRST_SEGMENT * sizeof(uint64_t)
					    << request->segment);
	luge_backoff_note(&request->queue->backoff, *segment);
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
