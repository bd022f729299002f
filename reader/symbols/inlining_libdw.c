#include "reader/base/hash_map.h"
#include "reader/symbols/debug_info.h"
#include "reader/symbols/inlining.h"

#include <dwarf.h>

enum { DEEPEST_ENTRY = 256 };

struct search {
	struct pool *pool;
	const struct inlining_query *query;
	struct hash_map tested;        /* by the address of a name in libdw's memory */
	Dwarf_Die path[DEEPEST_ENTRY]; /* from a unit down to the current entry */
};

static const char *name_of(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;
	const char *symbol =
		dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));

	return symbol ? symbol : dwarf_diename(function);
}

static bool is_wanted_call(struct search *search, Dwarf_Die *entry)
{
	const char *name = dwarf_tag(entry) == DW_TAG_inlined_subroutine ? name_of(entry) : NULL;

	return name && !hash_map_set(search->pool, &search->tested, (uintptr_t)name, 1) &&
	       search->query->is_wanted(search->query->context, name);
}

/* Whether it is a function with code, and no host. */
static bool is_passed_over(const struct search *search, Dwarf_Die *entry)
{
	Dwarf_Addr base, low, high;

	return dwarf_tag(entry) == DW_TAG_subprogram &&
	       dwarf_ranges(entry, 0, &base, &low, &high) > 0 &&
	       !search->query->is_host(search->query->context, low);
}

static char *host_of(struct search *search, size_t depth)
{
	while (depth && dwarf_tag(&search->path[depth]) != DW_TAG_subprogram)
		depth--;

	const char *name = depth ? name_of(&search->path[depth]) : NULL;

	return pool_format(search->pool, "%s", name ? name : "its caller");
}

/* Goes depth first through the unit at `path[0]`. */
static char *search_unit(struct search *search)
{
	Dwarf_Die *path = search->path;

	for (size_t depth = 0;;) {
		if (is_wanted_call(search, &path[depth]))
			return host_of(search, depth);
		if (depth + 1 < DEEPEST_ENTRY && !is_passed_over(search, &path[depth]) &&
		    !dwarf_child(&path[depth], &path[depth + 1])) {
			depth++;
			continue;
		}
		while (depth && dwarf_siblingof(&path[depth], &path[depth]))
			depth--;
		if (!depth)
			return NULL;
	}
}

char *inlining_search(struct pool *pool, const struct binary_file *file,
		      const struct inlining_query *query)
{
	struct debug_info *info = debug_info_open(pool, file);

	if (!info)
		return NULL;

	struct search *search = pool_allocate(pool, 1, sizeof *search);
	Dwarf *dwarf = debug_info_use(info);
	char *found = NULL;
	Dwarf_Die top;
	Dwarf_Die split;
	uint8_t type;

	search->pool = pool;
	search->query = query;
	for (Dwarf_CU *unit = NULL;
	     !found && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &top, &split);) {
		search->path[0] = type == DW_UT_skeleton && split.addr ? split : top;
		found = search_unit(search);
	}
	hash_map_free(&search->tested);
	pool_free(search);
	pool_free(info);
	return found;
}
