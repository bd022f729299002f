#include "cli/trace/source.h"

#include "cli/core/index.h"
#include "cli/core/memory.h"
#include "cli/trace/private.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* clang writes no .debug_aranges, so libdw cannot find the unit of an address by itself. */
struct unit_range {
	Dwarf_Addr low;
	Dwarf_Addr high;
	Dwarf_Off unit;
};

struct source_reader {
	int descriptor;
	Dwarf *dwarf;
	struct unit_range *ranges; /* by address */
	size_t range_count;
	size_t range_capacity;
	struct index units_read;
	struct index by_address; /* an index into `functions`, plus one */
	Dwarf_Die *functions;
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
		reader->ranges = reserve(reader->ranges, &reader->range_capacity,
					 reader->range_count + 1, sizeof range);
		reader->ranges[reader->range_count++] = range;
	}
}

struct source_reader *source_open(const char *path)
{
	struct source_reader *reader = allocate(1, sizeof *reader);
	Dwarf_CU *unit = NULL;
	Dwarf_Die top;

	reader->descriptor = open(path, O_RDONLY | O_CLOEXEC);
	reader->dwarf =
		reader->descriptor < 0 ? NULL : dwarf_begin(reader->descriptor, DWARF_C_READ);
	while (reader->dwarf &&
	       !dwarf_get_units(reader->dwarf, unit, &unit, NULL, NULL, &top, NULL))
		add_ranges(reader, &top);
	if (!reader->range_count) {
		source_close(reader);
		return NULL;
	}
	qsort(reader->ranges, reader->range_count, sizeof *reader->ranges, compare_ranges);
	return reader;
}

static int add_function(Dwarf_Die *function, void *context)
{
	struct source_reader *reader = context;
	Dwarf_Addr base, low, high;

	if (dwarf_ranges(function, 0, &base, &low, &high) > 0) {
		reader->functions = reserve(reader->functions, &reader->function_capacity,
					    reader->function_count + 1, sizeof *function);
		reader->functions[reader->function_count++] = *function;
		index_set(&reader->by_address, low, (uint32_t)reader->function_count);
	}
	return DWARF_CB_OK;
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

	if (!range || !dwarf_offdie(reader->dwarf, range->unit, &unit))
		return NULL;
	if (!index_set(&reader->units_read, range->unit, 1))
		dwarf_getfuncs(&unit, add_function, reader, 0);

	const uint32_t found = index_get(&reader->by_address, address);
	const char *file = found ? declared_in(&reader->functions[found - 1], &number) : NULL;

	if (!file) {
		/* -gline-tables-only and split DWARF leave only the line of the first instruction.
		 */
		Dwarf_Line *first = dwarf_getsrc_die(&unit, address);

		file = dwarf_lineno(first, &number) ? NULL : dwarf_linesrc(first, NULL, NULL);
	}
	*line = (unsigned)number;
	return file;
}

void source_close(struct source_reader *reader)
{
	if (!reader)
		return;
	dwarf_end(reader->dwarf);
	if (reader->descriptor >= 0)
		close(reader->descriptor);
	free(reader->ranges);
	free(reader->functions);
	index_free(&reader->units_read);
	index_free(&reader->by_address);
	free(reader);
}
