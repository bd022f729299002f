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
	if (arena->used)
		luge_unmap_to_blank(arena->start, arena->size);
	arena->used = 0;
}

/* Outgrown space is abandoned. Doubling keeps all of that smaller than what is in use. */
bool luge_arena_reset(struct luge_arena *arena, size_t size)
{
	luge_arena_blank(arena);
	if (size <= arena->size)
		return true;

	const size_t larger = size > 2 * arena->size ? size : 2 * arena->size;
	uint8_t *start = luge_os_allocate(larger);

	if (start) {
		arena->start = start;
		arena->size = larger;
	}
	return start;
}
