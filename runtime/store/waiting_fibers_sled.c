#include "runtime/store/waiting_fibers.h"

#include "common/fiber_stack.h"

#include <stdatomic.h>
#include <stddef.h>

/* The fences keep the compiler from moving a change out from between these two, where a handler's
 * longjmp would leave it unnoticed. */

static void begin_change(struct luge_waiting_fibers *fibers)
{
	if (fibers->state != LUGE_WAITING_SOUND)
		fibers->used = fibers->count = fibers->first_free = fibers->root = 0;
	fibers->state = LUGE_WAITING_CHANGING;
	atomic_signal_fence(memory_order_seq_cst);
}

/* A handler that has forked meanwhile has had them forgotten, and so they stay. */
static void end_change(struct luge_waiting_fibers *fibers)
{
	atomic_signal_fence(memory_order_seq_cst);
	if (fibers->state == LUGE_WAITING_CHANGING)
		fibers->state = LUGE_WAITING_SOUND;
}

/* Stacks are evenly spaced, so it takes a thorough hash to keep the treap shallow. */
static uint32_t priority(const struct luge_waiting_call *fiber)
{
	const uint64_t product = fiber->call.position * 0x9e3779b97f4a7c15U;

	return (uint32_t)((product ^ product >> 32) * 0x9e3779b97f4a7c15U >> 32);
}

static uint32_t *link_towards(struct luge_waiting_call *from, const struct luge_waiting_call *to)
{
	return to->call.position < from->call.position ? &from->lower : &from->higher;
}

static void insert(struct luge_waiting_fibers *fibers, uint32_t slot)
{
	struct luge_waiting_call *slots = fibers->slots;
	struct luge_waiting_call *fiber = &slots[slot];
	uint32_t *link = &fibers->root;
	uint32_t *lower = &fiber->lower;
	uint32_t *higher = &fiber->higher;

	while (*link && priority(&slots[*link]) > priority(fiber))
		link = link_towards(&slots[*link], fiber);
	/* What hangs here is split between the new fiber's two sides. */
	for (uint32_t rest = *link; rest;) {
		uint32_t **side =
			fiber->call.position < slots[rest].call.position ? &higher : &lower;

		**side = rest;
		*side = link_towards(&slots[rest], fiber);
		rest = **side;
	}
	*lower = *higher = 0;
	*link = slot;
}

/* Returns its slot. */
static uint32_t unlink_fiber(struct luge_waiting_fibers *fibers,
			     const struct luge_waiting_call *fiber)
{
	struct luge_waiting_call *slots = fibers->slots;
	const uint32_t slot = (uint32_t)(fiber - slots);
	uint32_t *link = &fibers->root;
	uint32_t lower = fiber->lower;
	uint32_t higher = fiber->higher;

	while (*link && *link != slot)
		link = link_towards(&slots[*link], fiber);
	/* Its two sides are merged in its place. */
	while (lower && higher) {
		const bool is_lower = priority(&slots[lower]) > priority(&slots[higher]);
		uint32_t *side = is_lower ? &lower : &higher;

		*link = *side;
		link = is_lower ? &slots[lower].higher : &slots[higher].lower;
		*side = *link;
	}
	*link = lower | higher;
	return slot;
}

const struct luge_waiting_call *luge_waiting_find(const struct luge_waiting_fibers *fibers,
						  uint32_t position)
{
	const struct luge_waiting_call *slots = fibers->slots;
	uint32_t found = 0;

	if (fibers->state != LUGE_WAITING_SOUND || !fibers->root)
		return NULL;
	for (uint32_t at = fibers->root; at;) {
		found = slots[at].call.position >= position ? at : found;
		at = found == at ? slots[at].lower : slots[at].higher;
	}
	/* Positions wrap around, so the lowest lies above the highest. */
	if (!found)
		for (found = fibers->root; slots[found].lower;)
			found = slots[found].lower;
	return &slots[found];
}

bool luge_waiting_has_call(const struct luge_waiting_fibers *fibers,
			   const struct luge_waiting_call *fiber, uint32_t id, uint32_t position)
{
	const struct luge_waiting_call *each = fiber;

	if (fiber->call.position - position > fiber->call.position - fiber->top)
		return false;
	for (uint32_t left = fiber->depth; left; left--, each = &fibers->slots[each->next])
		if (each->call.position == position && each->call.id == id)
			return true;
	return false;
}

/* Field by field, since sled code cannot call memcpy(). It swaps a start for a duration. */
static void copy_call(struct luge_open_call *to, const struct luge_open_call *from, uint64_t now)
{
	to->ticks = now - from->ticks;
	to->id = from->id;
	to->position = from->position;
	to->node = from->node;
	to->number = from->number;
	to->seed = from->seed;
}

void luge_waiting_take(struct luge_waiting_fibers *fibers, const struct luge_waiting_call *fiber,
		       struct luge_open_call *calls, uint64_t now)
{
	begin_change(fibers);

	const uint32_t depth = fiber->depth;
	uint32_t slot = unlink_fiber(fibers, fiber);

	for (uint32_t at = 0; at < depth; at++) {
		struct luge_waiting_call *taken = &fibers->slots[slot];
		const uint32_t callee = taken->next;

		if (calls)
			copy_call(&calls[at], &taken->call, now);
		taken->next = fibers->first_free;
		fibers->first_free = slot;
		slot = callee;
	}
	fibers->count -= depth;
	end_change(fibers);
}

void luge_waiting_add(struct luge_waiting_fibers *fibers, const struct luge_open_call *calls,
		      uint32_t depth, uint64_t now, bool is_certain)
{
	const uint32_t top = calls[depth - 1].position;
	const uint32_t lowest = top - LUGE_NEAR_CALLEE / 2;
	const struct luge_waiting_call *stale;
	uint32_t slot = 0;

	while ((stale = luge_waiting_find(fibers, lowest)) &&
	       stale->call.position - lowest <= calls->position - lowest)
		luge_waiting_take(fibers, stale, NULL, now);
	begin_change(fibers);
	for (uint32_t at = depth; at--;) {
		const uint32_t callee = slot;

		slot = fibers->first_free ? fibers->first_free : ++fibers->used;
		fibers->first_free = fibers->first_free ? fibers->slots[slot].next : 0;
		copy_call(&fibers->slots[slot].call, &calls[at], now);
		fibers->slots[slot].next = callee;
	}
	fibers->count += depth;
	fibers->slots[slot].depth = depth;
	fibers->slots[slot].top = top;
	fibers->slots[slot].is_certain = is_certain;
	insert(fibers, slot);
	end_change(fibers);
}
