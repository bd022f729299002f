#include "reader/base/hash_map.h"
#include "reader/base/order.h"
#include "reader/symbols/debug_info.h"
#include "reader/symbols/source.h"

#include <dwarf.h>
#include <stdlib.h>

/* clang writes no .debug_aranges, so libdw cannot find the unit of an address by itself. */
struct unit_range {
	Dwarf_Addr low;
	Dwarf_Addr high;
	Dwarf_Off unit;
};

struct defined_function {
	Dwarf_Addr address;
	Dwarf_Die entry;
};

struct source_reader {
	struct pool *pool;
	struct debug_info *info;
	struct unit_range *ranges; /* by address */
	size_t range_count;
	size_t range_capacity;
	struct hash_map units_read;
	struct hash_map by_address; /* an index into `functions`, plus one */
	struct defined_function *functions;
	size_t function_count;
	size_t function_capacity;
};

static int compare_ranges(const void *left, const void *right)
{
	return order_of(((const struct unit_range *)left)->low,
			((const struct unit_range *)right)->low);
}

static int locate_in_range(const void *key, const void *item)
{
	const Dwarf_Addr address = *(const Dwarf_Addr *)key;
	const struct unit_range *range = item;

	return (address >= range->high) - (address < range->low);
}

static void add_ranges(struct source_reader *reader, Dwarf_Die *unit)
{
	struct unit_range range = { .unit = dwarf_dieoffset(unit) };
	Dwarf_Addr base;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(unit, at, &base, &range.low, &range.high)) > 0;) {
		/* The linker leaves code that it dropped at address 0. */
		if (!range.low)
			continue;
		reader->ranges = pool_reserve(reader->pool, reader->ranges, &reader->range_capacity,
					      reader->range_count + 1, sizeof range);
		reader->ranges[reader->range_count++] = range;
	}
}

struct source_reader *source_open(struct pool *pool, const struct binary_file *file)
{
	struct debug_info *info = debug_info_open(pool, file);

	if (!info)
		return NULL;

	struct source_reader *reader = pool_allocate(pool, 1, sizeof *reader);
	Dwarf *dwarf = debug_info_use(info);
	Dwarf_CU *unit = NULL;
	Dwarf_Die top;

	reader->pool = pool;
	reader->info = info;
	while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL))
		add_ranges(reader, &top);
	if (!reader->range_count) {
		pool_free(reader);
		pool_free(info);
		return NULL;
	}
	qsort(reader->ranges, reader->range_count, sizeof *reader->ranges, compare_ranges);
	return reader;
}

/* Called by libdw, so it stops the search rather than jump out of it. */
static int add_function(Dwarf_Die *entry, void *context)
{
	struct source_reader *reader = context;
	Dwarf_Addr base, low, high;

	if (dwarf_ranges(entry, 0, &base, &low, &high) <= 0)
		return DWARF_CB_OK;

	struct defined_function *functions =
		pool_try_reserve(reader->pool, reader->functions, &reader->function_capacity,
				 reader->function_count + 1, sizeof *functions);

	if (!functions)
		return DWARF_CB_ABORT;
	reader->functions = functions;
	functions[reader->function_count++] = (struct defined_function){ low, *entry };
	return DWARF_CB_OK;
}

/* The unit is marked as read last, so that after a failure the next lookup reads it again. */
static void read_unit(struct source_reader *reader, Dwarf_Die *unit)
{
	const size_t first = reader->function_count;

	if (dwarf_getfuncs(unit, add_function, reader, 0) > 0)
		pool_fail_no_memory(reader->pool);
	for (size_t at = first; at < reader->function_count; at++)
		hash_map_set(reader->pool, &reader->by_address, reader->functions[at].address,
			     (uint32_t)at + 1);
	hash_map_set(reader->pool, &reader->units_read, dwarf_dieoffset(unit), 1);
}

/* dwarf_decl_file() takes file 0 for none, but in DWARF 5 it is the unit's main file. */
static const char *declared_in(Dwarf_Die *function, int *line)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;
	Dwarf_Die unit;
	Dwarf_Files *files;

	if (dwarf_decl_line(function, line) ||
	    dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &number) ||
	    !dwarf_cu_die(attribute.cu, &unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&unit, &files, NULL))
		return NULL;
	return dwarf_filesrc(files, number, NULL, NULL);
}

const char *source_find(struct source_reader *reader, uint64_t address, unsigned *line)
{
	const Dwarf_Addr key = address;
	const struct unit_range *range =
		bsearch(&key, reader->ranges, reader->range_count, sizeof *range, locate_in_range);
	Dwarf_Die unit;
	int number = 0;

	if (!range || !dwarf_offdie(debug_info_use(reader->info), range->unit, &unit))
		return NULL;
	if (!hash_map_get(&reader->units_read, range->unit))
		read_unit(reader, &unit);

	const uint32_t found = hash_map_get(&reader->by_address, address);
	const char *file = found ? declared_in(&reader->functions[found - 1].entry, &number) : NULL;

	if (!file) {
		/* -gline-tables-only and split DWARF leave only the line table. */
		Dwarf_Line *first = dwarf_getsrc_die(&unit, address);

		file = dwarf_lineno(first, &number) ? NULL : dwarf_linesrc(first, NULL, NULL);
	}
	*line = (unsigned)number;
	return file;
}
