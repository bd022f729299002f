#include "reader/index/lines.h"

#include "reader/index/debug_file.h"
#include "reader/symbols/source.h"

#include <pthread.h>
#include <string.h>

struct module_lines {
	struct pool pool;
	bool is_searched;
	struct source_reader *reader; /* NULL if no file has debug information */
};

struct line_cache {
	const char *binary;
	size_t module_count;
	/* Covers the rest for a whole lookup, since libdw is not thread-safe. */
	pthread_mutex_t lock;
	struct trap trap;
	struct module_lines modules[];
};

struct lookup {
	const struct trace *trace;
	const struct trace_function *function;
	struct module_lines *module;
	struct source_line *result;
};

static void destroy_cache(void *memory)
{
	struct line_cache *cache = memory;

	for (size_t at = 0; at < cache->module_count; at++)
		pool_clear(&cache->modules[at].pool);
	pthread_mutex_destroy(&cache->lock);
}

struct line_cache *line_cache_create(struct pool *pool, size_t module_count, const char *binary)
{
	struct line_cache *cache =
		pool_allocate(pool, 1, sizeof *cache + module_count * sizeof *cache->modules);

	cache->binary = binary ? pool_copy(pool, binary, strlen(binary)) : NULL;
	cache->module_count = module_count;
	for (size_t at = 0; at < module_count; at++)
		pool_init(&cache->modules[at].pool, &cache->trap);
	if (pthread_mutex_init(&cache->lock, NULL))
		pool_fail_no_memory(pool);
	pool_set_cleanup(cache, destroy_cache);
	return cache;
}

static bool open_source(const struct binary_file *file, void *context)
{
	struct module_lines *module = context;

	module->reader = source_open(&module->pool, file);
	return module->reader;
}

static void look_up(void *context)
{
	const struct lookup *lookup = context;
	const struct trace_function *function = lookup->function;
	struct module_lines *module = lookup->module;

	/* Module 0 is no file. */
	if (!module->is_searched && function->module)
		debug_file_search(&module->pool, &lookup->trace->modules[function->module],
				  lookup->trace->lines->binary, open_source, module);
	module->is_searched = true;
	if (module->reader)
		lookup->result->file =
			source_find(module->reader, function->address, &lookup->result->line);
}

bool trace_source(const struct trace *trace, uint32_t function, struct source_line *source)
{
	struct line_cache *cache = trace->lines;
	struct module_lines *module = &cache->modules[trace->functions[function].module];
	struct lookup lookup = { trace, &trace->functions[function], module, source };
	struct read_error error;

	*source = (struct source_line){ 0 };
	pthread_mutex_lock(&cache->lock);

	const bool is_done = trap_run(&cache->trap, look_up, &lookup, &error);

	/* A search that failed starts afresh next time. */
	if (!module->is_searched)
		pool_clear(&module->pool);
	pthread_mutex_unlock(&cache->lock);
	return is_done;
}
