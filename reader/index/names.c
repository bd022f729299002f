#include "reader/index/names.h"

#include "common/glob.h"
#include "reader/symbols/demangle.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

struct name_cache {
	size_t count;
	/* By function. Each is set once, with no lock: to a name that it owns, or NOT_MANGLED. */
	_Atomic(const char *) names[];
};

static const char NOT_MANGLED[] = "";

static void destroy_cache(void *memory)
{
	struct name_cache *cache = memory;

	for (size_t at = 0; at < cache->count; at++) {
		const char *name = atomic_load_explicit(&cache->names[at], memory_order_relaxed);

		if (name && name != NOT_MANGLED)
			free((void *)name);
	}
}

struct name_cache *name_cache_create(struct pool *pool, size_t function_count)
{
	struct name_cache *cache =
		pool_allocate(pool, 1, sizeof *cache + function_count * sizeof *cache->names);

	cache->count = function_count;
	pool_set_cleanup(cache, destroy_cache);
	return cache;
}

/* Of threads that race to fill a slot, the first wins and the others take its name. The release
 * pairs with the acquire in trace_name(), which could otherwise read unwritten text. */
static const char *fill_name(_Atomic(const char *) *slot, const char *symbol)
{
	const char *winner = NULL;
	char *demangled;

	if (!demangle(symbol, &demangled))
		return NULL;

	const char *name = demangled ? demangled : NOT_MANGLED;

	if (atomic_compare_exchange_strong_explicit(slot, &winner, name, memory_order_acq_rel,
						    memory_order_acquire))
		return name;
	free(demangled);
	return winner;
}

const char *trace_name(const struct trace *trace, uint32_t function)
{
	_Atomic(const char *) *slot = &trace->names->names[function];
	const char *name = atomic_load_explicit(slot, memory_order_acquire);

	if (!name)
		name = fill_name(slot, trace->functions[function].symbol);
	return name == NOT_MANGLED ? trace->functions[function].symbol : name;
}

bool trace_match(const struct trace *trace, uint32_t function, const char *glob, bool *matches)
{
	const char *name = trace_name(trace, function);

	*matches = name && (!strcmp(glob, trace->functions[function].symbol) ||
			    luge_glob_matches_name(glob, name));
	return name;
}
