#include "runtime/store/mappings.h"

#include "runtime/base/spin_lock.h"

enum {
	PAGE_BITS = 12, /* of the smallest page */
	ZONE_BITS = 26,
	ZONE_PAGES = 1 << (ZONE_BITS - PAGE_BITS),
	FILES = 32,
};

/* A page's mark is one of these, or twice its file's number, plus 1 for a header. */
enum { NEVER_MAPPED, BLANKED };

/* An aligned stretch of address space. Zones are only ever added. */
struct zone {
	struct zone *next;
	uintptr_t start;
	_Atomic uint8_t marks[ZONE_PAGES];
};

/* All of it is sequentially consistent but for the marks, which are ordered by fences. */
static struct {
	struct zone *_Atomic zones;
	_Atomic uint32_t open; /* a bit for each file, as in the next */
	_Atomic uint32_t cut_off;
	_Atomic uint64_t changes; /* to the marks */
	_Atomic bool is_cutting;  /* a lock */
} mappings = { .open = 1 };

static struct zone *find_zone(struct zone *zone, uintptr_t address)
{
	while (zone && (zone->start ^ address) >> ZONE_BITS)
		zone = zone->next;
	return zone;
}

static struct zone *add_zone(uintptr_t address)
{
	struct zone *added = luge_os_allocate(sizeof *added);

	if (!added)
		return NULL;
	added->start = address >> ZONE_BITS << ZONE_BITS;
	added->next = mappings.zones;
	do {
		struct zone *other = find_zone(added->next, address);

		if (other) {
			munmap(added, sizeof *added);
			return other;
		}
	} while (!atomic_compare_exchange_weak(&mappings.zones, &added->next, added));
	return added;
}

static size_t page_in_zone(uintptr_t address)
{
	return (address >> PAGE_BITS) % ZONE_PAGES;
}

static uint8_t mark_of(const struct zone *zone, size_t page)
{
	return zone ? atomic_load_explicit(&zone->marks[page], memory_order_relaxed) : NEVER_MAPPED;
}

static uint8_t mark_at(const void *address)
{
	return mark_of(find_zone(mappings.zones, (uintptr_t)address),
		       page_in_zone((uintptr_t)address));
}

static void set_marks(const void *pages, size_t size, uint8_t mark)
{
	const uintptr_t end = (uintptr_t)pages + size;

	for (uintptr_t at = (uintptr_t)pages; at < end;) {
		const uintptr_t zone_end = ((at >> ZONE_BITS) + 1) << ZONE_BITS;
		struct zone *zone = find_zone(mappings.zones, at);

		if (!zone && mark != BLANKED)
			zone = add_zone(at);
		for (; zone && at < end && at < zone_end; at += 1 << PAGE_BITS)
			if (mark != BLANKED || mark_of(zone, page_in_zone(at)) > BLANKED)
				atomic_store_explicit(&zone->marks[page_in_zone(at)], mark,
						      memory_order_relaxed);
		at = zone_end;
	}
	mappings.changes++;
}

unsigned luge_mappings_open(void)
{
	for (unsigned file = 1; file < FILES; file++) {
		if (atomic_fetch_or(&mappings.open, 1U << file) & 1U << file)
			continue;
		mappings.cut_off &= ~(1U << file);
		return file;
	}
	return 0;
}

/* The lock waits for a thread that is still cutting it off, and might blank the next file. */
void luge_mappings_close(unsigned file)
{
	if (!file)
		return;
	luge_spin_lock(&mappings.is_cutting);
	mappings.open &= ~(1U << file);
	luge_spin_unlock(&mappings.is_cutting);
}

/* The fence is paired with that in cut_off(): it sees these marks, or this sees its bit. */
bool luge_mappings_add(unsigned file, void *pages, size_t size, bool is_header)
{
	if (file)
		set_marks(pages, size, (uint8_t)(2 * file + is_header));
	atomic_thread_fence(memory_order_seq_cst);
	return !luge_mappings_are_cut_off(file);
}

void luge_mappings_blank(void *pages, size_t size)
{
	/* NOLINTNEXTLINE(bugprone-unused-return-value): the old pages are safe too */
	(void)mmap(pages, size, PROT_READ | PROT_WRITE,
		   MAP_PRIVATE | MAP_ANON | MAP_NORESERVE | MAP_FIXED, -1, 0);
	set_marks(pages, size, BLANKED);
}

static void blank_marked(uint8_t mark)
{
	for (const struct zone *zone = mappings.zones; zone; zone = zone->next) {
		for (size_t page = 0; page < ZONE_PAGES; page++) {
			const size_t first = page;

			while (page < ZONE_PAGES && mark_of(zone, page) == mark)
				page++;
			if (page > first)
				luge_mappings_blank((void *)(zone->start + (first << PAGE_BITS)),
						    (page - first) << PAGE_BITS);
		}
	}
}

static void cut_off(unsigned file)
{
	mappings.cut_off |= 1U << file;
	atomic_thread_fence(memory_order_seq_cst);
	blank_marked((uint8_t)(2 * file));
}

void luge_mappings_cut_off(unsigned file)
{
	if (!file)
		return;
	luge_spin_lock(&mappings.is_cutting);
	cut_off(file);
	luge_spin_unlock(&mappings.is_cutting);
}

bool luge_mappings_are_cut_off(unsigned file)
{
	return mappings.cut_off >> file & 1;
}

bool luge_mappings_hold(const void *address)
{
	return mark_at(address) != NEVER_MAPPED;
}

/* Another thread may have blanked the page since the fault, and even mapped a new file there. So a
 * fault is believed only if it comes again while the marks stay the same. */
bool luge_mappings_mend(const void *address, struct luge_fault *previous)
{
	luge_spin_lock(&mappings.is_cutting);

	const struct luge_fault fault = { address, mappings.changes };
	const bool is_repeated = previous->address == address && previous->changes == fault.changes;
	const uint8_t mark = mark_at(address);

	*previous = fault;
	if (is_repeated && mark > BLANKED) {
		cut_off(mark / 2);
		if (mark % 2)
			blank_marked(mark);
	}
	luge_spin_unlock(&mappings.is_cutting);
	return !is_repeated || mark > BLANKED;
}

void luge_mappings_forked(void)
{
	mappings.is_cutting = false;
}
