#include "reader/base/hash_map.h"
#include "reader/base/order.h"
#include "reader/symbols/debug_places.h"
#include "reader/symbols/source.h"
#include "reader/symbols/source_dsym.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

struct dwarf_file {
	int descriptor;
	Dwarf *dwarf;
};

struct source_reader {
	struct pool *pool;
	struct dwarf_file own;
	struct dwarf_file shared; /* what dwz has moved out of several files, if any */
	Elf *wrapping;            /* of a .dSYM, and read from `image` */
	bool is_broken; /* libdw ran out of memory, and what it holds is not safe to touch again */
	struct unit_range *ranges; /* by address */
	size_t range_count;
	size_t range_capacity;
	struct hash_map units_read;
	struct hash_map by_address; /* an index into `functions`, plus one */
	struct defined_function *functions;
	size_t function_count;
	size_t function_capacity;
	char image[] __attribute__((aligned(8)));
};

/* The reader on whose behalf this thread is in libdw, whose handler below takes no argument. */
static _Thread_local struct source_reader *active_reader;

/* Replaces libdw's own handler, which exits. */
__attribute__((noreturn)) static void fail_in_libdw(void)
{
	active_reader->is_broken = true;
	pool_fail_no_memory(active_reader->pool);
}

static struct dwarf_file open_dwarf(const char *path)
{
	const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	return (struct dwarf_file){ descriptor,
				    descriptor < 0 ? NULL : dwarf_begin(descriptor, DWARF_C_READ) };
}

static void close_dwarf(struct dwarf_file file, bool is_broken)
{
	if (!is_broken)
		dwarf_end(file.dwarf);
	if (file.descriptor >= 0)
		close(file.descriptor);
}

static void close_reader(void *memory)
{
	const struct source_reader *reader = memory;

	close_dwarf(reader->own, reader->is_broken);
	close_dwarf(reader->shared, reader->is_broken);
	if (!reader->is_broken)
		elf_end(reader->wrapping);
}

struct shared_search {
	struct source_reader *reader;
	const void *id;
	ssize_t id_size;
};

static bool take_shared(const char *path, void *context)
{
	const struct shared_search *search = context;
	const struct dwarf_file file = open_dwarf(path);
	const void *id;

	if (!file.dwarf ||
	    dwelf_elf_gnu_build_id(dwarf_getelf(file.dwarf), &id) != search->id_size ||
	    memcmp(id, search->id, (size_t)search->id_size) != 0) {
		close_dwarf(file, false);
		return false;
	}
	search->reader->shared = file;
	dwarf_new_oom_handler(file.dwarf, fail_in_libdw);
	dwarf_setalt(search->reader->own.dwarf, file.dwarf);
	return true;
}

/* Returns false if the DWARF cannot be trusted. libdw finds a shared file by itself, but in fewer
 * places, and takes one of another build. */
static bool attach_shared(struct source_reader *reader, const char *path)
{
	struct shared_search search = { .reader = reader };
	const struct debug_visitor visitor = { take_shared, &search };
	const char *name;

	search.id_size = dwelf_dwarf_gnu_debugaltlink(reader->own.dwarf, &name, &search.id);
	if (search.id_size <= 0)
		return true;

	const char *in_tree = strstr(name, "/.dwz/");

	return (*name == '/' ? take_shared(name, &search)
			     : debug_places_by_name(visitor, path, name)) ||
	       debug_places_by_id(visitor, search.id, (size_t)search.id_size) ||
	       (in_tree && debug_places_global(visitor, in_tree)) ||
	       !dwarf_getalt(reader->own.dwarf);
}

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

static struct source_reader *create_reader(struct pool *pool, const struct binary_file *file)
{
	const bool is_elf = file->binary.format == LUGE_BINARY_ELF;
	const size_t image_size = is_elf ? 0 : dsym_wrap_as_elf(&file->binary, NULL);
	struct source_reader *reader = pool_allocate(pool, 1, sizeof *reader + image_size);

	reader->pool = pool;
	reader->own.descriptor = reader->shared.descriptor = -1;
	if (is_elf) {
		reader->own = open_dwarf(file->path);
	} else if (image_size) {
		dsym_wrap_as_elf(&file->binary, reader->image);
		elf_version(EV_CURRENT);
		reader->wrapping = elf_memory(reader->image, image_size);
		if (reader->wrapping)
			reader->own.dwarf = dwarf_begin_elf(reader->wrapping, DWARF_C_READ, NULL);
	}
	pool_set_cleanup(reader, close_reader);
	return reader;
}

struct source_reader *source_open(struct pool *pool, const struct binary_file *file)
{
	struct source_reader *reader = create_reader(pool, file);
	Dwarf *dwarf = reader->own.dwarf;
	Dwarf_CU *unit = NULL;
	Dwarf_Die top;

	active_reader = reader;
	if (dwarf)
		dwarf_new_oom_handler(dwarf, fail_in_libdw);
	if (dwarf && attach_shared(reader, file->path))
		while (!dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &top, NULL))
			add_ranges(reader, &top);
	if (!reader->range_count) {
		pool_free(reader);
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

	active_reader = reader;
	if (reader->is_broken)
		pool_fail_no_memory(reader->pool);
	if (!range || !dwarf_offdie(reader->own.dwarf, range->unit, &unit))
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
