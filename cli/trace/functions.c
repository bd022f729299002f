#include "cli/trace/functions.h"

#include "cli/core/demangle.h"
#include "cli/core/memory.h"
#include "cli/trace/debug_file.h"
#include "cli/trace/source.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Any more of a symbol is ignored in telling functions apart, so that rows which all point into one
 * long string cannot make opening slow. */
enum { LONGEST_KEY = 16 << 10, MOST_GENERATIONS = 4096 };

const char *last_part(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

static uint64_t hash_text(uint64_t seed, const char *text)
{
	return index_hash(seed, text, strnlen(text, LONGEST_KEY));
}

/* How often it has been asked about this key before. */
static uint32_t count_before(struct trace *trace, uint64_t key)
{
	struct index *counts = &trace->data->counts_by_name;

	return index_set(counts, key, index_get(counts, key) + 1);
}

static uint32_t append_function(struct trace *trace, struct trace_function function)
{
	trace->functions = reserve(trace->functions, &trace->data->function_capacity,
				   trace->function_count + 1, sizeof *trace->functions);
	trace->functions[trace->function_count] = function;
	return (uint32_t)trace->function_count++;
}

static uint32_t append_module(struct trace *trace, struct trace_module module)
{
	struct trace_data *data = trace->data;

	trace->modules = reserve(trace->modules, &data->module_capacity, trace->module_count + 1,
				 sizeof *trace->modules);
	data->modules = reserve(data->modules, &data->module_data_capacity, trace->module_count + 1,
				sizeof *data->modules);
	trace->modules[trace->module_count] = module;
	data->modules[trace->module_count].functions =
		allocate(module.function_count, sizeof(uint32_t));
	return (uint32_t)trace->module_count++;
}

void functions_start(struct trace *trace)
{
	append_module(trace, (struct trace_module){ .path = "", .name = "" });
	append_function(trace, (struct trace_function){ .symbol = "[other paths]" });
	append_function(trace, (struct trace_function){ .symbol = "[unknown]" });
}

void functions_free(struct trace *trace)
{
	for (size_t module = 0; module < trace->module_count; module++) {
		free(trace->data->modules[module].functions);
		source_close(trace->data->modules[module].source);
	}
	free(trace->data->modules);
	free(trace->modules);
	free(trace->functions);
	free(trace->data->ids.functions);
	index_free(&trace->data->modules_by_content);
	index_free(&trace->data->functions_by_name);
	index_free(&trace->data->counts_by_name);
}

struct naming {
	struct trace *trace;
	const struct luge_function_row *rows;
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
				trace_own(naming->trace, format_text("%s", found->name));
			naming->unnamed--;
		}
	}
	return !naming->unnamed;
}

/* Names the functions that the runtime could not, the binary being stripped. */
static void name_the_rest(struct trace *trace, uint32_t index, const struct luge_function_row *rows,
			  const char **symbols)
{
	const struct trace_module *module = &trace->modules[index];
	struct naming naming = { trace, rows, symbols, module->function_count, 0 };

	for (uint32_t at = 0; at < naming.count; at++)
		naming.unnamed += !symbols[at];
	if (naming.unnamed)
		debug_file_search(module, trace->data->selection.binary, take_symbols, &naming);
	for (uint32_t at = 0; at < naming.count; at++)
		if (!symbols[at])
			symbols[at] = trace_own(trace, format_text("%.255s+0x%" PRIx64,
								   module->name, rows[at].address));
}

/* Functions are the same if their modules' names and their symbols are, so that traces of two
 * builds merge. Namesakes within a file, be they modules or static functions, go by their order. */
static void add_functions(struct trace *trace, uint32_t file, uint32_t module,
			  const struct luge_function_row *rows, const char **symbols)
{
	struct trace_data *data = trace->data;
	const char *name = trace->modules[module].name;
	const uint64_t module_key = hash_text(count_before(trace, hash_text(~file, name)), name);
	struct index by_address = { 0 };

	for (uint32_t at = 0; at < trace->modules[module].function_count; at++) {
		uint32_t function = index_get(&by_address, rows[at].address);

		if (!function) {
			const uint32_t namesake =
				count_before(trace, hash_text(module, symbols[at]));
			const uint64_t key = hash_text(module_key + namesake, symbols[at]);

			function = index_get(&data->functions_by_name, key);
			if (!function)
				function = append_function(
					trace, (struct trace_function){ .symbol = symbols[at],
									.address = rows[at].address,
									.module = module,
									.number = at + 1,
									.namesake = namesake });
			index_set(&data->functions_by_name, key, function);
			index_set(&by_address, rows[at].address, function);
		}
		data->modules[module].functions[at] = function;
	}
	index_free(&by_address);
}

uint32_t module_add(struct trace *trace, uint32_t file, const struct luge_module_chunk *chunk,
		    const char *payload, size_t size)
{
	const struct luge_function_row *rows = (const void *)payload;
	const size_t rows_size = chunk->count * sizeof *rows;
	const size_t strings_size = size - rows_size;
	const char *strings = payload + rows_size;
	uint64_t key = hash_text(index_hash(chunk->count, chunk->build_id, chunk->build_id_size),
				 last_part(strings));

	for (uint32_t at = 0; at < chunk->count; at++)
		key = hash_text(key + rows[at].address,
				rows[at].name && rows[at].name < strings_size
					? strings + rows[at].name
					: "");

	uint32_t index = index_get(&trace->data->modules_by_content, key);

	if (index)
		return index;
	strings = trace_own(trace, memcpy(allocate(strings_size + 1, 1), strings, strings_size));

	struct trace_module module = { .path = strings,
				       .name = last_part(strings),
				       .build_id_size = chunk->build_id_size,
				       .function_count = chunk->count,
				       .symbol_count = chunk->symbol_count };
	const char **symbols = (const char **)allocate(chunk->count, sizeof *symbols);

	memcpy(module.build_id, chunk->build_id, sizeof module.build_id);
	index = append_module(trace, module);
	index_set(&trace->data->modules_by_content, key, index);
	for (uint32_t at = 0; at < chunk->count; at++)
		if (rows[at].name && rows[at].name < strings_size && strings[rows[at].name])
			symbols[at] = strings + rows[at].name;
	name_the_rest(trace, index, rows, symbols);
	add_functions(trace, file, index, rows, symbols);
	free((void *)symbols);
	return index;
}

/* Gives ids below `limit` the meaning that they have in `process`, unless they have one. */
static void map_ids(struct trace *trace, const struct process_data *process, uint32_t limit)
{
	struct id_map *ids = &trace->data->ids;

	for (size_t at = 0; at < process->range_count; at++) {
		const struct id_range range = process->ranges[at];
		const uint32_t *functions = trace->data->modules[range.module].functions;
		const uint32_t end = (uint32_t)least(
			range.first_id + trace->modules[range.module].function_count, limit);

		ids->functions = reserve(ids->functions, &ids->capacity, end, sizeof *functions);
		for (; ids->count < end; ids->count++)
			ids->functions[ids->count] = FUNCTION_UNKNOWN;
		for (uint32_t id = range.first_id; id < end; id++)
			if (ids->functions[id] == FUNCTION_UNKNOWN)
				ids->functions[id] = functions[id - range.first_id];
	}
}

const struct id_map *process_ids(struct trace *trace, size_t process)
{
	struct id_map *ids = &trace->data->ids;
	const struct process_data *own = trace->processes[process].data;
	const struct process_data *ancestor = own;
	uint32_t limit = UINT32_MAX;

	if (ids->process == process + 1)
		return ids;
	ids->process = process + 1;
	ids->count = 0;
	/* The count ends a circle of ancestors in a damaged file. */
	for (size_t left = least(trace->process_count, MOST_GENERATIONS); left; left--) {
		map_ids(trace, ancestor, limit);
		if (!ancestor->forked_from)
			break;
		limit = (uint32_t)least(limit, ancestor->inherited_ids);
		ancestor = trace->processes[ancestor->forked_from - 1].data;
	}
	for (size_t at = 0; at < own->switch_count; at++)
		if (own->switches[at].id < ids->count)
			ids->functions[own->switches[at].id] |= ID_SWITCHED;
	return ids;
}

const struct function_switch *last_switch(const struct process_data *process, uint32_t id,
					  uint64_t ns)
{
	size_t low = 0;

	for (size_t high = process->switch_count; low < high;) {
		const size_t middle = low + (high - low) / 2;
		const struct function_switch *change = &process->switches[middle];

		if (change->id < id || (change->id == id && change->time <= ns))
			low = middle + 1;
		else
			high = middle;
	}
	return low && process->switches[low - 1].id == id ? &process->switches[low - 1] : NULL;
}

const char *trace_name(struct trace *trace, uint32_t function)
{
	struct trace_function *named = &trace->functions[function];

	if (!named->name) {
		char *demangled = demangle(named->symbol);

		named->name = demangled ? trace_own(trace, demangled) : named->symbol;
	}
	return named->name;
}

const char *trace_module_name(const struct trace *trace, uint32_t function)
{
	return trace->modules[trace->functions[function].module].name;
}

static bool open_source(const struct binary_file *file, void *context)
{
	struct module_data *module = context;

	module->source = source_open(file->path);
	return module->source;
}

const char *trace_source(struct trace *trace, uint32_t function, unsigned *line)
{
	const uint32_t index = trace->functions[function].module;
	struct module_data *module = &trace->data->modules[index];

	if (!module->source_sought && index)
		debug_file_search(&trace->modules[index], trace->data->selection.binary,
				  open_source, module);
	module->source_sought = true;
	*line = 0;
	return module->source
		       ? source_find(module->source, trace->functions[function].address, line)
		       : NULL;
}
