#include "cli/record/sledded.h"

#include "cli/record/planner.h"
#include "common/clones.h"
#include "common/glob.h"
#include "common/same_file.h"
#include "reader/index/debug_file.h"
#include "reader/symbols/demangle.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct search {
	struct pool *pool;
	const char *path;
	const struct luge_binary *binary;
	const char *glob;
	sledded_visitor *visit;
	void *context;
	size_t count;
	bool is_done;
};

static uint64_t body_of(const struct luge_binary *binary, size_t first_sled)
{
	enum { X86_64_SLED = 11, ARM64_SLED = 32 };

	return luge_sled_at(&binary->sleds, first_sled).address +
	       (binary->cpu == LUGE_CPU_ARM64 ? ARM64_SLED : X86_64_SLED);
}

static void visit_if_matched(struct search *search, const struct luge_symbol *symbol, uint64_t body,
			     struct parameter_reader *parameters)
{
	char *demangled = NULL;

	if (!demangle(symbol->name, &demangled))
		pool_fail_no_memory(search->pool);

	const char *name = demangled ? demangled : symbol->name;

	if (luge_glob_matches_name(search->glob, name) || !strcmp(search->glob, symbol->name)) {
		const bool is_described =
			search->visit && parameters &&
			parameters_choose(parameters, search->binary, symbol, body);

		search->count++;
		if (search->visit)
			search->visit(&(struct sledded){ search->path, symbol->name, name,
							 symbol->address,
							 is_described ? parameters : NULL },
				      search->context);
	}
	free(demangled);
}

/* `file` has the symbols, and may be a debug file, which has no map. */
static void visit_all(struct search *search, const struct binary_file *file,
		      struct parameter_reader *parameters)
{
	const struct luge_sled_map *map = &search->binary->sleds;

	for (size_t sled = 0; sled < map->count; sled = luge_sled_run_end(map, sled)) {
		const struct luge_symbol *symbol =
			binary_file_function(file, luge_sled_at(map, sled).function);

		if (symbol)
			visit_if_matched(search, symbol, body_of(search->binary, sled), parameters);
	}
	for (size_t i = 0; !map->count && i < file->function_count; i++)
		if (!luge_is_cold_part(file->functions[i].name))
			visit_if_matched(search, &file->functions[i], file->functions[i].address,
					 parameters);
	search->is_done = true;
}

static bool take_if_described(const struct binary_file *file, void *context)
{
	struct search *search = context;
	struct parameter_reader *parameters = parameters_open(search->pool, file);

	if (parameters)
		visit_all(search, file, parameters);
	return parameters;
}

size_t sledded_each(struct pool *pool, const struct luge_options *options, const char *path,
		    const char *glob, sledded_visitor *visit, void *context)
{
	const char *problem;
	struct binary_file *file = binary_load(pool, path, &problem);
	struct search search = { pool, path, &file->binary, glob, visit, context, 0, false };

	if (!problem && (file->binary.sleds.count || planner_takes(options, path, &file->binary))) {
		char real[PATH_MAX];
		const struct trace_module module =
			debug_file_module_of(&file->binary, realpath(path, real) ? real : path);

		debug_file_search(pool, &module, path, take_if_described, &search);
		if (!search.is_done)
			visit_all(&search, file, NULL);
	}
	pool_free(file);
	return search.count;
}

static bool has_file(const struct words *paths, const char *path)
{
	for (size_t at = 0; at < paths->count; at++)
		if (paths_lead_to_same_file(paths->items[at], path))
			return true;
	return false;
}

struct words sledded_distinct(const struct words *paths)
{
	struct words distinct = { 0 };

	for (size_t at = 0; at < paths->count; at++)
		if (!access(paths->items[at], F_OK) && !has_file(&distinct, paths->items[at]))
			words_add(&distinct, paths->items[at]);
	return distinct;
}
