#include "runtime/store/arena.h"

#include "runtime/port/os.h"
#include "runtime/store/mappings.h"

enum state { SPARE, TAKEN, TAKEN_FOR_BLOCKS, RESTING };

/* A spare region serves a request down to this part of its size. */
enum { MOST_WASTE = 4 };

void luge_unmap_to_blank(void *pages, size_t size)
{
	luge_mappings_blank(pages, size);
}

static bool is_taken(const struct luge_region *region)
{
	return region->state == TAKEN || region->state == TAKEN_FOR_BLOCKS;
}

void luge_arena_blank(struct luge_arena *arena)
{
	struct luge_region *const end = arena->regions + arena->count;
	bool was_used = false;

	/* The regions then stay taken, so that nothing writes to the file through them. */
	if (!luge_os_may(LUGE_CALLS_STORE))
		return;
	for (struct luge_region *region = arena->regions; region < end; region++)
		was_used |= is_taken(region);
	for (struct luge_region *region = arena->regions; was_used && region < end; region++) {
		if (is_taken(region))
			luge_unmap_to_blank(region->start, region->size);
		region->state = region->state == TAKEN_FOR_BLOCKS ? RESTING : SPARE;
	}
}

static struct luge_region *smallest_spare(struct luge_arena *arena, size_t least)
{
	struct luge_region *best = NULL;

	for (uint32_t i = 0; i < arena->count; i++) {
		struct luge_region *region = &arena->regions[i];

		if (region->state == SPARE && region->size >= least &&
		    (!best || region->size < best->size))
			best = region;
	}
	return best;
}

/* With the list full, the smallest spare region is abandoned for a new one. */
static void *take(struct luge_arena *arena, size_t size, enum state state)
{
	const bool is_full = arena->count == LUGE_ARENA_REGIONS;
	struct luge_region *region = smallest_spare(arena, size);

	if (!region || (!is_full && region->size / MOST_WASTE > size)) {
		region = is_full ? smallest_spare(arena, 0) : &arena->regions[arena->count];

		uint8_t *start = region ? luge_os_allocate(size) : NULL;

		if (!start)
			return NULL;
		*region = (struct luge_region){ .start = start, .size = size };
		arena->count += !is_full;
	}
	region->state = state;
	return region->start;
}

void *luge_arena_take(struct luge_arena *arena, size_t size)
{
	return take(arena, size, TAKEN);
}

void *luge_arena_take_for_blocks(struct luge_arena *arena, size_t size)
{
	return take(arena, size, TAKEN_FOR_BLOCKS);
}
