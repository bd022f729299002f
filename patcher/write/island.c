#include "patcher/write/island.h"

#include "encoder_port.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PLACES_TRIED = 1024, LOWEST_ADDRESS = 1 << 16, TRAMPOLINE_SPAN = 4096 };

/* Stands at the start of its page, ahead of the jumps. */
struct island {
	const struct island *next;
	struct luge_targets targets;
};

enum { JUMPS_OFFSET = 128 };

_Static_assert(sizeof(struct island) <= JUMPS_OFFSET, "it ends before the jumps");

/* Sequentially consistent: whoever sees an island here sees it filled in. */
static const struct island *_Atomic islands;

bool luge_is_on_island(uintptr_t address)
{
	for (const struct island *island = islands; island; island = island->next)
		if (address - (uintptr_t)island < TRAMPOLINE_SPAN)
			return true;
	return false;
}

static bool within_reach(struct luge_range code, uintptr_t target)
{
	return luge_encoder_reaches(code.start, target + TRAMPOLINE_SPAN) &&
	       luge_encoder_reaches(code.end, target - TRAMPOLINE_SPAN);
}

/* The hint is only a wish, so nothing that is mapped can be replaced. */
static void *try_page(struct luge_range code, uintptr_t hint, size_t size)
{
	void *page =
		mmap((void *)hint, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);

	if (page == MAP_FAILED)
		return NULL;
	if (within_reach(code, (uintptr_t)page) && within_reach(code, (uintptr_t)page + size))
		return page;
	munmap(page, size);
	return NULL;
}

/* Looks below the code, then above it from far to near: the heap grows just above a program. */
static void *search(struct luge_range code, size_t size, uintptr_t step)
{
	const uintptr_t base = code.start & ~(step - 1);
	void *page = NULL;

	for (uintptr_t i = 0; !page && i < PLACES_TRIED && base >= i * step + LOWEST_ADDRESS; i++)
		page = try_page(code, base - i * step, size);
	for (uintptr_t i = PLACES_TRIED - 1; !page && i; i--)
		page = try_page(code, base + i * step, size);
	return page;
}

/* Between two huge reservations, the only room may be a hole that the long steps pass over. */
void *luge_map_near(struct luge_range code, size_t size)
{
	void *page = search(code, size, LUGE_BRANCH_REACH / PLACES_TRIED);

	return page ? page : search(code, size, (uintptr_t)getpagesize());
}

int luge_island_for(struct luge_range code, const struct luge_targets *trampolines,
		    struct luge_targets *near)
{
	const size_t size = (size_t)getpagesize();

	if (within_reach(code, luge_general_target(trampolines))) {
		*near = *trampolines;
		return 0;
	}
	for (const struct island *island = islands; island; island = island->next) {
		if (within_reach(code, (uintptr_t)island)) {
			*near = island->targets;
			return 0;
		}
	}

	struct island *island = luge_map_near(code, size);

	if (!island)
		return -ERANGE;

	uint8_t *jumps = (uint8_t *)island + JUMPS_OFFSET;

	island->next = islands;
	island->targets = luge_encoder_write_island(jumps, (uintptr_t)jumps, trampolines);

	const int error = luge_code_seal(island, size);

	if (error) {
		munmap(island, size);
		return error;
	}
	islands = island;
	*near = island->targets;
	return 0;
}
