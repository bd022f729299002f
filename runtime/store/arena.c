#include "runtime/store/arena.h"

#include "runtime/port/os.h"

void luge_unmap_to_blank(void *pages, size_t size)
{
	/* NOLINTNEXTLINE(bugprone-unused-return-value): the old pages are safe too */
	(void)mmap(pages, size, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANON | MAP_NORESERVE | MAP_FIXED, -1, 0);
}

void luge_arena_blank(struct luge_arena *arena)
{
	const struct luge_region *regions = arena->regions[arena->turn];

	for (uint32_t i = 0; i < arena->taken; i++)
		luge_unmap_to_blank(regions[i].start, regions[i].size);
	if (arena->taken)
		arena->turn = !arena->turn;
	arena->taken = 0;
}

/* A region that is too small is abandoned. Doubling keeps all of those smaller than the last. */
void *luge_arena_take(struct luge_arena *arena, size_t size)
{
	if (arena->taken == LUGE_ARENA_REGIONS)
		return NULL;

	struct luge_region *region = &arena->regions[arena->turn][arena->taken];

	if (region->size < size) {
		const size_t larger = size > 2 * region->size ? size : 2 * region->size;
		uint8_t *start = luge_os_allocate(larger);

		if (!start)
			return NULL;
		*region = (struct luge_region){ start, larger };
	}
	arena->taken++;
	return region->start;
}
