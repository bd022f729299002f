#include "cli/trace/parking.h"

#include "cli/core/memory.h"

#include <stdlib.h>

/* The largest frame that parking_find_caller() allows for. It must be well below the least size of
 * a coroutine's stack, or the first call on a new stack would wake its neighbour. */
enum { CALLER_REACH = 1024 };

static uint32_t key_of(const struct parking *parking, uint32_t slot)
{
	return exit_head(parking->slots[slot].id, parking->slots[slot].position, parking->id_bits);
}

static void link_by_exit(struct parking *parking, uint32_t slot)
{
	const uint32_t older = index_set(&parking->by_exit, key_of(parking, slot), slot);

	parking->slots[slot].by_exit = (struct parked_link){ .older = older };
	parking->slots[older].by_exit.newer = slot;
}

void parking_remove(struct parking *parking, uint32_t slot)
{
	struct parked_frame *slots = parking->slots;
	const struct parked_frame frame = slots[slot];

	slots[frame.by_age.older].by_age.newer = frame.by_age.newer;
	slots[frame.by_age.newer].by_age.older = frame.by_age.older;
	slots[frame.by_exit.older].by_exit.newer = frame.by_exit.newer;
	if (frame.by_exit.newer)
		slots[frame.by_exit.newer].by_exit.older = frame.by_exit.older;
	else
		index_set(&parking->by_exit, key_of(parking, slot), frame.by_exit.older);
	if (index_get(&parking->by_position, frame.position / CALLER_REACH) == slot)
		index_set(&parking->by_position, frame.position / CALLER_REACH, 0);
	slots[frame.outer].inner = 0;
	slots[frame.inner].outer = 0;
	slots[slot].inner = parking->first_free;
	parking->first_free = slot;
	parking->count--;
}

static void give_up(struct parking *parking, uint32_t slot)
{
	calls_abandon(parking->calls, parking->slots[slot].serial);
	parking_remove(parking, slot);
}

/* A dead frame's twin shows that its memory was used again. On another stack that proves nothing,
 * since some libraries copy coroutines to and from one place. */
static void make_room(struct parking *parking, const struct parked_frame *frame)
{
	const uint32_t twin =
		parking_find_exit(parking, exit_head(frame->id, frame->position, parking->id_bits));

	if (twin && twin != frame->inner && parking->slots[twin].position == frame->position &&
	    parking->slots[twin].apartness == SAME_STACK)
		give_up(parking, twin);
	else if (parking->count == MOST_PARKED)
		give_up(parking, parking->slots[0].by_age.newer);
}

uint32_t parking_add(struct parking *parking, struct parked_frame frame)
{
	parking->slots =
		reserve(parking->slots, &parking->capacity, parking->used + 2, sizeof frame);
	make_room(parking, &frame);

	struct parked_frame *slots = parking->slots;
	const uint32_t slot = parking->first_free ? parking->first_free : ++parking->used;

	parking->first_free = parking->first_free ? slots[slot].inner : 0;
	parking->count++;
	frame.by_age = (struct parked_link){ .older = slots[0].by_age.older };
	slots[slot] = frame;
	slots[frame.by_age.older].by_age.newer = slot;
	slots[0].by_age.older = slot;
	slots[frame.inner].outer = slot;
	link_by_exit(parking, slot);
	if (!frame.inner && frame.apartness != SAME_STACK)
		index_set(&parking->by_position, frame.position / CALLER_REACH, slot);
	return slot;
}

void parking_set_id_bits(struct parking *parking, uint32_t id_bits)
{
	parking->id_bits = id_bits;
	index_free(&parking->by_exit);
	if (!parking->count)
		return;
	for (uint32_t slot = 0; (slot = parking->slots[slot].by_age.newer);)
		link_by_exit(parking, slot);
}

uint32_t parking_find_exit(const struct parking *parking, uint32_t head)
{
	return index_get(&parking->by_exit, head | LUGE_KIND_TAIL);
}

uint32_t parking_find_caller(const struct parking *parking, uint32_t position)
{
	for (uint32_t above = 0; above <= CALLER_REACH; above += CALLER_REACH) {
		const uint32_t slot =
			index_get(&parking->by_position, (position + above) / CALLER_REACH);

		if (slot && parking->slots[slot].position - position - 1 < CALLER_REACH)
			return slot;
	}
	return 0;
}

void parking_clear(struct parking *parking)
{
	while (parking->count)
		give_up(parking, parking->slots[0].by_age.newer);
	free(parking->slots);
	index_free(&parking->by_exit);
	index_free(&parking->by_position);
	*parking = (struct parking){ .calls = parking->calls, .id_bits = parking->id_bits };
}
