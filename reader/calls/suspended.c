#include "reader/calls/suspended.h"

static uint32_t key_of(const struct suspended *suspended, uint32_t slot)
{
	return exit_head(suspended->slots[slot].id, suspended->slots[slot].position,
			 suspended->id_bits);
}

static void link_by_exit(struct suspended *suspended, uint32_t slot)
{
	const uint32_t older = hash_map_set(suspended->calls->pool, &suspended->by_exit,
					    key_of(suspended, slot), slot);

	suspended->slots[slot].by_exit = (struct suspended_link){ .older = older };
	suspended->slots[older].by_exit.newer = slot;
}

void suspended_remove(struct suspended *suspended, uint32_t slot)
{
	struct suspended_frame *slots = suspended->slots;
	const struct suspended_frame frame = slots[slot];

	slots[frame.by_age.older].by_age.newer = frame.by_age.newer;
	slots[frame.by_age.newer].by_age.older = frame.by_age.older;
	slots[frame.by_exit.older].by_exit.newer = frame.by_exit.newer;
	if (frame.by_exit.newer)
		slots[frame.by_exit.newer].by_exit.older = frame.by_exit.older;
	else
		hash_map_set(suspended->calls->pool, &suspended->by_exit, key_of(suspended, slot),
			     frame.by_exit.older);
	if (hash_map_get(&suspended->by_position, frame.position / CALLER_STEP) == slot)
		hash_map_set(suspended->calls->pool, &suspended->by_position,
			     frame.position / CALLER_STEP, 0);
	slots[frame.outer].inner = 0;
	slots[frame.inner].outer = 0;
	slots[slot].next_free = suspended->first_free;
	suspended->first_free = slot;
	suspended->count--;
}

static void abandon(struct suspended *suspended, uint32_t slot)
{
	calls_abandon(suspended->calls, suspended->slots[slot].serial);
	suspended_remove(suspended, slot);
}

/* An older frame of the same function at the same position was unwound, since its memory has been
 * used again. On another stack that proves nothing: some libraries copy all their coroutines to and
 * from one place. */
static void make_room(struct suspended *suspended, const struct suspended_frame *frame)
{
	const uint32_t older = suspended_find_exit(
		suspended, exit_head(frame->id, frame->position, suspended->id_bits));

	if (older && older != frame->inner && suspended->slots[older].position == frame->position &&
	    (suspended->slots[older].separation == SAME_STACK || suspended->count >= MOST_ALIKE))
		abandon(suspended, older);
	else if (suspended->count == MOST_SUSPENDED)
		abandon(suspended, suspended->slots[0].by_age.newer);
}

uint32_t suspended_add(struct suspended *suspended, struct suspended_frame frame)
{
	suspended->slots = pool_reserve(suspended->calls->pool, suspended->slots,
					&suspended->capacity, suspended->used + 2, sizeof frame);
	make_room(suspended, &frame);

	struct suspended_frame *slots = suspended->slots;
	const uint32_t slot = suspended->first_free ? suspended->first_free : ++suspended->used;

	suspended->first_free = suspended->first_free ? slots[slot].next_free : 0;
	suspended->count++;
	frame.by_age = (struct suspended_link){ .older = slots[0].by_age.older };
	slots[slot] = frame;
	slots[frame.by_age.older].by_age.newer = slot;
	slots[0].by_age.older = slot;
	slots[frame.inner].outer = slot;
	link_by_exit(suspended, slot);
	if (!frame.inner && frame.separation != SAME_STACK)
		hash_map_set(suspended->calls->pool, &suspended->by_position,
			     frame.position / CALLER_STEP, slot);
	return slot;
}

void suspended_set_id_bits(struct suspended *suspended, uint32_t id_bits)
{
	suspended->id_bits = id_bits;
	hash_map_free(&suspended->by_exit);
	if (!suspended->count)
		return;
	for (uint32_t slot = 0; (slot = suspended->slots[slot].by_age.newer);)
		link_by_exit(suspended, slot);
}

uint32_t suspended_find_exit(const struct suspended *suspended, uint32_t head)
{
	return hash_map_get(&suspended->by_exit, head | LUGE_KIND_TAIL);
}

uint32_t suspended_find_caller(const struct suspended *suspended, uint32_t position, uint32_t reach)
{
	for (uint32_t above = 0; above < reach + CALLER_STEP; above += CALLER_STEP) {
		const uint32_t slot =
			hash_map_get(&suspended->by_position, (position + above) / CALLER_STEP);

		if (slot && suspended->slots[slot].position - position - 1 < reach)
			return slot;
	}
	return 0;
}

void suspended_clear(struct suspended *suspended)
{
	while (suspended->count)
		abandon(suspended, suspended->slots[0].by_age.newer);
	pool_free(suspended->slots);
	hash_map_free(&suspended->by_exit);
	hash_map_free(&suspended->by_position);
	*suspended = (struct suspended){ .calls = suspended->calls, .id_bits = suspended->id_bits };
}
