#include "reader/index/functions.h"

#include "common/path.h"
#include "reader/base/order.h"
#include "reader/index/debug_file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Any more of a symbol is ignored in telling functions apart, so that rows which all point into one
 * long string cannot make opening slow. */
enum { LONGEST_KEY = 16 << 10 };

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return hash_bytes(seed, text, strnlen(text, LONGEST_KEY));
}

/* Counts one more use of the key, and returns how many there were before. */
static uint32_t count_before(struct loader *loader, uint64_t key)
{
	struct hash_map *counts = &loader->counts_by_name;

	return hash_map_set(loader->pool, counts, key, hash_map_get(counts, key) + 1);
}

static uint32_t append_function(struct loader *loader, struct trace_function function)
{
	struct trace *trace = loader->trace;

	trace->functions = pool_reserve(loader->pool, trace->functions, &loader->function_capacity,
					trace->function_count + 1, sizeof *trace->functions);
	trace->functions[trace->function_count] = function;
	return (uint32_t)trace->function_count++;
}

static uint32_t append_module(struct loader *loader, struct trace_module module)
{
	struct trace *trace = loader->trace;

	module.functions =
		pool_allocate(loader->pool, module.function_count, sizeof *module.functions);
	trace->modules = pool_reserve(loader->pool, trace->modules, &loader->module_capacity,
				      trace->module_count + 1, sizeof *trace->modules);
	trace->modules[trace->module_count] = module;
	return (uint32_t)trace->module_count++;
}

void functions_start(struct loader *loader)
{
	append_module(loader, (struct trace_module){ .path = "", .name = "" });
	append_function(loader, (struct trace_function){ .symbol = "[other paths]" });
	append_function(loader, (struct trace_function){ .symbol = "[unknown]" });
}

struct naming {
	struct pool *pool;
	struct luge_function_row *rows;
	const char **symbols;
	uint32_t count;
	uint32_t unnamed;
};

static bool take_symbols(const struct binary_file *file, void *context)
{
	struct naming *naming = context;

	for (uint32_t at = 0; at < naming->count; at++) {
		const struct luge_symbol *found =
			binary_file_function(file, naming->rows[at].address);

		if (found && !naming->symbols[at]) {
			naming->symbols[at] =
				pool_copy(naming->pool, found->name, strlen(found->name));
			naming->rows[at].size = (uint32_t)found->size;
			naming->unnamed--;
		}
	}
	return !naming->unnamed;
}

/* Names the functions that the runtime could not, the binary being stripped. */
static void name_the_rest(struct loader *loader, uint32_t index, struct luge_function_row *rows,
			  const char **symbols)
{
	const struct trace_module *module = &loader->trace->modules[index];
	struct naming naming = { loader->pool, rows, symbols, module->function_count, 0 };

	for (uint32_t at = 0; at < naming.count; at++)
		naming.unnamed += !symbols[at];
	if (naming.unnamed)
		debug_file_search(loader->pool, module, loader->binary, take_symbols, &naming);
	if (naming.unnamed)
		loader_warn(
			loader,
			"%s has functions with no symbol, as a stripped file does, and no debug "
			"file of that build names them; --binary can give one",
			module->path);
	for (uint32_t at = 0; at < naming.count; at++)
		if (!symbols[at])
			symbols[at] = pool_format(loader->pool, "%.255s+0x%" PRIx64, module->name,
						  rows[at].address);
}

/* Functions are the same if their modules' names and their symbols are, so that traces of two
 * builds merge. Modules or static functions that share a name within one file are told apart by
 * their order. */
static void add_functions(struct loader *loader, uint32_t file, uint32_t module,
			  const struct luge_function_row *rows, const char **symbols)
{
	const struct trace *trace = loader->trace;
	const char *name = trace->modules[module].name;
	const uint64_t module_key = hash_text(count_before(loader, hash_text(~file, name)), name);
	struct hash_map by_address = { 0 };

	for (uint32_t at = 0; at < trace->modules[module].function_count; at++) {
		uint32_t function = hash_map_get(&by_address, rows[at].address);

		if (!function) {
			const uint32_t duplicates =
				count_before(loader, hash_text(module, symbols[at]));
			const uint64_t key = hash_text(module_key + duplicates, symbols[at]);

			function = hash_map_get(&loader->functions_by_name, key);
			if (!function)
				function = append_function(
					loader,
					(struct trace_function){ .symbol = symbols[at],
								 .address = rows[at].address,
								 .module = module,
								 .number = at + 1,
								 .duplicates = duplicates });
			hash_map_set(loader->pool, &loader->functions_by_name, key, function);
			hash_map_set(loader->pool, &by_address, rows[at].address, function);
		}
		trace->modules[module].functions[at] = function;
	}
	hash_map_free(&by_address);
}

static int compare_extents(const void *left, const void *right)
{
	return order_of(((const struct function_extent *)left)->address,
			((const struct function_extent *)right)->address);
}

static void add_extents(struct loader *loader, uint32_t file, struct trace_module *module,
			const struct luge_function_row *rows)
{
	if (module->extents || !(loader->trace->files[file].flags & LUGE_FILE_LIBC))
		return;
	module->extents =
		pool_allocate(loader->pool, module->function_count, sizeof *module->extents);
	for (uint32_t at = 0; at < module->function_count; at++)
		module->extents[at] = (struct function_extent){ rows[at].address, rows[at].size,
								module->functions[at] };
	qsort(module->extents, module->function_count, sizeof *module->extents, compare_extents);
}

const struct function_extent *module_extent_at(const struct trace_module *module, uint64_t address)
{
	size_t low = 0;

	for (size_t high = module->extents ? module->function_count : 0; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (module->extents[middle].address <= address)
			low = middle + 1;
		else
			high = middle;
	}

	const struct function_extent *extent = low ? &module->extents[low - 1] : NULL;

	return extent && address - extent->address < greatest(extent->size, 1) ? extent : NULL;
}

uint32_t module_add(struct loader *loader, uint32_t file, const struct luge_module_chunk *chunk,
		    const char *payload, size_t size)
{
	const struct luge_function_row *rows = (const void *)payload;
	const size_t rows_size = chunk->count * sizeof *rows;
	const size_t strings_size = size - rows_size;
	const char *strings = payload + rows_size;
	uint64_t key = hash_text(hash_bytes(chunk->count, chunk->build_id, chunk->build_id_size),
				 base_name(strings));

	for (uint32_t at = 0; at < chunk->count; at++)
		key = hash_text(key + rows[at].address,
				rows[at].name && rows[at].name < strings_size
					? strings + rows[at].name
					: "");

	uint32_t index = hash_map_get(&loader->modules_by_content, key);

	if (index) {
		add_extents(loader, file, &loader->trace->modules[index], rows);
		return index;
	}
	strings = pool_copy(loader->pool, strings, strings_size);

	struct trace_module module = { .path = strings,
				       .name = base_name(strings),
				       .build_id_size = chunk->build_id_size,
				       .function_count = chunk->count,
				       .symbol_count = chunk->symbol_count,
				       .is_libc = chunk->first_id == LUGE_ID_FIRST_LIBC &&
						  !strcmp(strings, LUGE_LIBC_MODULE) };
	struct luge_function_row *sized = (void *)pool_copy(loader->pool, payload, rows_size);
	const char **symbols =
		(const char **)pool_allocate(loader->pool, chunk->count, sizeof *symbols);

	memcpy(module.build_id, chunk->build_id, sizeof module.build_id);
	for (uint32_t at = 0; at < chunk->count; at++)
		module.layout = debug_file_layout(module.layout, rows[at].address);
	index = append_module(loader, module);
	hash_map_set(loader->pool, &loader->modules_by_content, key, index);
	for (uint32_t at = 0; at < chunk->count; at++)
		if (rows[at].name && rows[at].name < strings_size && strings[rows[at].name])
			symbols[at] = strings + rows[at].name;
	name_the_rest(loader, index, sized, symbols);
	add_functions(loader, file, index, rows, symbols);
	add_extents(loader, file, &loader->trace->modules[index], sized);
	pool_free(sized);
	pool_free((void *)symbols);
	return index;
}
