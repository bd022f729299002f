#include "reader/queries/uncalled.h"

#include "common/demangle.h"
#include "common/glob.h"
#include "reader/base/hash_map.h"
#include "reader/base/order.h"
#include "reader/index/debug_file.h"
#include "reader/symbols/inlining.h"

#include <string.h>

struct request {
	const char *glob;
	const char *binary;
};

struct inspection {
	struct pool *pool;
	const struct trace *trace;
	const struct trace_module *module;
	const char *glob;
	const char *last_part; /* of the glob, after its scopes, if that has no wildcard */
	struct luge_demangler *demangler;
	struct uncalled *result;
	struct hash_map with_sleds; /* the addresses of the module's functions that have them */
	bool has_dwarf;             /* for some of those */
};

static bool symbol_matches(const struct inspection *inspection, const char *symbol)
{
	return !strcmp(inspection->glob, symbol) ||
	       luge_glob_matches_name(inspection->glob,
				      luge_demangle(inspection->demangler, symbol));
}

static bool inlined_name_matches(void *context, const char *name)
{
	const struct inspection *inspection = context;

	return symbol_matches(inspection, name) ||
	       (inspection->last_part && !strcmp(inspection->last_part, name));
}

/* A program's DWARF may describe nothing but the runtime that is linked into it. */
static bool is_host(void *context, uint64_t address)
{
	struct inspection *inspection = context;
	const bool has_sleds = hash_map_get(&inspection->with_sleds, address);

	inspection->has_dwarf |= has_sleds;
	return has_sleds;
}

/* The runtime's own functions, from the first to the last with its prefix, do not count. */
static bool has_sledless_match(const struct inspection *inspection, const struct binary_file *file)
{
	size_t first_own = SIZE_MAX;
	size_t last_own = 0;

	for (size_t at = 0; file->binary.has_runtime && at < file->function_count; at++) {
		if (!strncmp(file->functions[at].name, "luge_", strlen("luge_"))) {
			first_own = least(first_own, at);
			last_own = at;
		}
	}
	for (size_t at = 0; at < file->function_count; at++)
		if ((at < first_own || at > last_own) &&
		    !hash_map_get(&inspection->with_sleds, file->functions[at].address) &&
		    symbol_matches(inspection, file->functions[at].name))
			return true;
	return false;
}

static bool inspect_file(const struct binary_file *file, void *context)
{
	struct inspection *inspection = context;
	struct uncalled *result = inspection->result;
	char *host = inlining_search(
		inspection->pool, file,
		&(struct inlining_query){ inspection, is_host, inlined_name_matches });

	if (host)
		result->inlined_into = pool_format(inspection->pool, "%s",
						   luge_demangle(inspection->demangler, host));
	pool_free(host);
	if (!result->sledless_in && has_sledless_match(inspection, file))
		result->sledless_in = pool_format(inspection->pool, "%s", inspection->module->name);
	return inspection->has_dwarf;
}

static void inspect_module(struct inspection *inspection, const struct trace_module *module,
			   const char *binary)
{
	inspection->module = module;
	inspection->has_dwarf = false;
	for (size_t at = 0; at < module->function_count; at++)
		hash_map_set(inspection->pool, &inspection->with_sleds,
			     inspection->trace->functions[module->functions[at]].address, 1);
	debug_file_search(inspection->pool, module, binary, inspect_file, inspection);
	inspection->result->lacks_dwarf |= !inspection->has_dwarf;
	hash_map_free(&inspection->with_sleds);
}

static void *inspect_task(struct walker *walker, const void *arguments)
{
	const struct request *request = arguments;
	const struct trace *trace = walker->trace;
	const char *colon = strrchr(request->glob, ':');
	struct inspection inspection = {
		.pool = &walker->pool,
		.trace = trace,
		.glob = request->glob,
		.last_part = colon && !strpbrk(colon, "*?[") ? colon + 1 : NULL,
		.demangler = pool_allocate(&walker->pool, 1, sizeof *inspection.demangler),
		.result = pool_allocate(&walker->pool, 1, sizeof *inspection.result),
	};

	/* Module 0 is no file. */
	for (size_t at = 1; at < trace->module_count && !inspection.result->inlined_into; at++)
		inspect_module(&inspection, &trace->modules[at], request->binary);
	pool_free(inspection.demangler);
	return inspection.result;
}

struct uncalled *uncalled_inspect(struct walker *walker, const char *glob, const char *binary,
				  struct read_error *error)
{
	return walker_run(walker, inspect_task, &(struct request){ glob, binary }, error);
}

void uncalled_free(struct uncalled *uncalled)
{
	pool_free_group(uncalled);
}
