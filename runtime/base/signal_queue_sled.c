#include "runtime/base/signal_queue.h"

#include "runtime/base/position.h"

/* With less room than this, the queue counts as full. */
enum { FEW_WORDS = 8 };

/* How far the event is above the marked one. A position below it gives a huge distance. */
static uint32_t height_above(uint32_t mark, uint32_t position)
{
	return position - (mark & ~1U);
}

bool luge_is_on_signal_stack(uint32_t position)
{
	struct luge_stack_query query = { position, false };

	if (luge_os_may(LUGE_CALLS_SET_UP))
		luge_on_side_stack(luge_query_signal_stack, &query);
	return query.is_on_signal_stack;
}

bool luge_signal_queue_interrupts(const struct luge_signal_queue *queue, uint32_t position)
{
	const uint32_t mark = queue->busy;

	if (!mark || height_above(mark, position) >= LUGE_LARGEST_STACK)
		return mark;
	return luge_is_on_signal_stack(position);
}

bool luge_signal_queue_may_interrupt(const struct luge_signal_queue *queue, uint32_t position)
{
	const uint32_t mark = queue->busy;
	const bool is_full = queue->used + FEW_WORDS > queue->capacity;

	return mark && height_above(mark, position) >= (is_full ? 1U << 31 : LUGE_SMALL_FRAME);
}

/* Volatile, so that it does not become a call of memcpy. */
static void copy(volatile uint8_t *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++)
		to[i] = ((const uint8_t *)from)[i];
}

static uint64_t *word_in(struct luge_signal_queue *queue, unsigned segment, uint64_t at)
{
	if (!queue->segments[segment] && luge_backoff_allows(&queue->backoff))
		luge_on_side_stack(luge_signal_queue_map,
				   &(struct luge_segment_request){ queue, segment });

	uint64_t *words = queue->segments[segment];

	return words ? words + (at - luge_queue_segment_start(segment)) : NULL;
}

/* Only this thread's handlers compete, and one addition reserves the item against them. The test
 * ahead of it keeps an item that is too large from using up the room of later ones. Room that
 * straddles two segments is left blank. */
static uint64_t *reserve(struct luge_signal_queue *queue, uint64_t words)
{
	while (queue->used + words <= queue->capacity) {
		const uint64_t at = atomic_fetch_add(&queue->used, words);
		const unsigned segment =
			63 - (unsigned)__builtin_clzll(at / LUGE_QUEUE_FIRST_SEGMENT + 1);

		if (at + words > queue->capacity)
			break;
		if (at + words <= luge_queue_segment_start(segment + 1))
			return word_in(queue, segment, at);
	}
	return NULL;
}

bool luge_signal_queue_push(struct luge_signal_queue *queue, const void *head, size_t head_size,
			    const void *bytes, size_t size)
{
	const uint64_t words = LUGE_QUEUED_WORDS(head_size + size);
	volatile uint64_t *item = reserve(queue, words);

	if (!item)
		return false;
	*item = words;
	copy((volatile uint8_t *)(item + 1), head, head_size);
	copy((volatile uint8_t *)(item + 1) + head_size, bytes, size);
	*item = words | LUGE_QUEUED_WHOLE;
	return true;
}
