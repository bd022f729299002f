/* Protects one thread's state, such as its call tree, from that thread's own signal handlers.
 *
 * An event marks the queue busy while it changes the state. A handler that interrupts it finds the
 * mark, and pushes its own events here. The interrupted event drains them once it has finished. A
 * handler that leaves by longjmp strands the mark, so the mark is the event's stack position, from
 * which a later event can tell that it is no longer inside the handler.
 *
 * All is sled code, unless it says that it must be guarded. */
#ifndef LUGE_RUNTIME_BASE_SIGNAL_QUEUE_H
#define LUGE_RUNTIME_BASE_SIGNAL_QUEUE_H

#include "runtime/base/backoff.h"
#include "runtime/base/side_stack.h"

enum {
	LUGE_QUEUE_FIRST_SEGMENT = 1024, /* in words; each later one is twice the one before */
	LUGE_QUEUE_SEGMENTS = 14,
};

/* All zero, but for `capacity`, is an empty queue. */
struct luge_signal_queue {
	_Atomic uint32_t busy; /* luge_busy_mark() of the event being handled, or 0 */
	uint32_t capacity;     /* in words, as is `used`; at most what the segments hold */
	_Atomic uint64_t used; /* may exceed the capacity once that is reached */
	/* Each item is a word with its size in words, then its content, all in one segment. The
	 * rest is zero. A segment is mapped when an item first falls in it. It never moves or goes,
	 * since a handler may interrupt the filling of an item. */
	uint64_t *_Atomic segments[LUGE_QUEUE_SEGMENTS];
	struct luge_backoff backoff; /* failing while items are lost for want of memory */
};

/* Set in an item's first word once its content is all there. */
#define LUGE_QUEUED_WHOLE ((uint64_t)1 << 63)

/* The words that an item takes. */
#define LUGE_QUEUED_WORDS(size) (1 + ((size) + sizeof(uint64_t) - 1) / sizeof(uint64_t))

/* Never 0. */
static inline uint32_t luge_busy_mark(uint32_t position)
{
	return position | 1;
}

/* Takes luge_busy_mark() or 0. The compiler fences are all that the thread's own handlers need.
 * `order` is for an owner that lets other threads read the mark. */
__attribute__((always_inline)) static inline void
luge_signal_queue_mark(struct luge_signal_queue *queue, uint32_t mark, memory_order order)
{
	atomic_signal_fence(memory_order_seq_cst);
	atomic_store_explicit(&queue->busy, mark, order);
	atomic_signal_fence(memory_order_seq_cst);
}

/* Relaxed, in all three: the caller's own thread is the one that writes these. */
static inline bool luge_signal_queue_is_marked(const struct luge_signal_queue *queue)
{
	return atomic_load_explicit(&queue->busy, memory_order_relaxed);
}

static inline bool luge_signal_queue_has_items(const struct luge_signal_queue *queue)
{
	return atomic_load_explicit(&queue->used, memory_order_relaxed);
}

static inline bool luge_signal_queue_is_in_use(const struct luge_signal_queue *queue)
{
	return atomic_load_explicit(&queue->busy, memory_order_relaxed) |
	       atomic_load_explicit(&queue->used, memory_order_relaxed);
}

/* Whether an event at `position` has interrupted the marked one, and so must be pushed. It has if
 * it is below the mark, on a distant stack, or on the signal stack. Any other event shows that the
 * handler has left by longjmp. This is for state that must be whole after a crash. */
bool luge_signal_queue_interrupts(const struct luge_signal_queue *queue, uint32_t position);

/* The same, but slower to believe in a longjmp: that takes an event within LUGE_SMALL_FRAME above
 * the mark, or any event above it once the queue is full. This is for an owner that drains the
 * queue in the end anyway, and so loses nothing by waiting. */
bool luge_signal_queue_may_interrupt(const struct luge_signal_queue *queue, uint32_t position);

/* Adds an item made of `head` and then `size` of `bytes`. Returns false if there is no room. */
bool luge_signal_queue_push(struct luge_signal_queue *queue, const void *head, size_t head_size,
			    const void *bytes, size_t size);

/* Gives each whole item to `take`, if that is not NULL, oldest first, and empties the queue. Must
 * be guarded, or a storm of signals could fill it faster than it empties. */
void luge_signal_queue_drain(struct luge_signal_queue *queue,
			     void (*take)(void *context, const void *item), void *context);

/* The rest is shared by this unit's two files. */

/* The word of the queue that a segment begins with. */
static inline uint64_t luge_queue_segment_start(unsigned segment)
{
	return ((uint64_t)LUGE_QUEUE_FIRST_SEGMENT << segment) - LUGE_QUEUE_FIRST_SEGMENT;
}

struct luge_segment_request {
	struct luge_signal_queue *queue;
	unsigned segment;
};

/* Takes a struct luge_segment_request. */
luge_side_work luge_signal_queue_map;

/* Sled code, which asks the kernel. In a sandbox that forbids that, the answer is no. */
bool luge_is_on_signal_stack(uint32_t position);

/* Its work on the side stack. */
struct luge_stack_query {
	uint32_t position;
	bool is_on_signal_stack;
};

luge_side_work luge_query_signal_stack;

#endif
