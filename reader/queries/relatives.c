#include "reader/queries/relatives.h"

#include "reader/calls/profile.h"
#include "reader/calls/walk.h"

struct request {
	const char *glob;
	enum relation relation;
};

struct search {
	struct pool *pool;
	enum relation relation;
	uint32_t no_function; /* stands for the caller of an outermost call */
	/* These three are by function. */
	bool *is_match;
	struct relative *sums;
	uint32_t *open_counts; /* so that calls within such calls are not timed twice */
	uint32_t *path;        /* `no_function`, then the function of each open call */
	size_t path_capacity;
};

/* Whether the call is one that was asked about. If so, `*relative` is its other end. */
static bool is_wanted(const struct search *search, uint32_t caller, uint32_t callee,
		      uint32_t *relative)
{
	*relative = search->relation == CALLERS_OF ? caller : callee;
	return search->is_match[search->relation == CALLERS_OF ? callee : caller];
}

static void add_calls(struct relative *sums, uint64_t calls, uint64_t ns, bool is_coarse)
{
	sums->is_coarse |= is_coarse;
	sums->is_seen = true;
	sums->calls += calls;
	sums->total_ns += ns;
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct search *search = context;
	uint32_t relative;

	if (depth + 2 > search->path_capacity)
		search->path = pool_reserve(search->pool, search->path, &search->path_capacity,
					    depth + 2, sizeof *search->path);
	search->path[0] = search->no_function;
	search->path[depth + 1] = call->function;
	if (is_wanted(search, search->path[depth], call->function, &relative))
		search->open_counts[relative]++;
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	const struct search *search = context;
	uint32_t relative;

	if (is_wanted(search, search->path[depth], call->function, &relative))
		add_calls(&search->sums[relative], call_is_counted(call),
			  --search->open_counts[relative] ? 0 : call->duration_ns,
			  call->flags & CALL_COARSE);
}

static void add_profile(const struct search *search, struct walker *walker, size_t thread)
{
	const struct profile profile = profile_load(walker, thread);

	for (size_t at = 1; at < profile.count; at++) {
		const struct profile_path *path = &profile.paths[at];
		const uint32_t caller =
			path->parent ? profile.paths[path->parent].function : search->no_function;
		uint32_t relative;

		if (is_wanted(search, caller, path->function, &relative))
			add_calls(&search->sums[relative], path->calls,
				  path->is_recursive ? 0 : path->total_ns, path->is_coarse);
	}
	pool_free(profile.paths);
}

static void *relatives_task(struct walker *walker, const void *arguments)
{
	const struct request *request = arguments;
	const struct trace *trace = walker->trace;
	struct pool *pool = &walker->pool;
	struct search search = {
		.pool = pool,
		.relation = request->relation,
		.no_function = (uint32_t)trace->function_count,
		.is_match = walker_match_all(walker, request->glob),
		.sums = pool_allocate(pool, trace->function_count + 1, sizeof *search.sums),
		.open_counts = pool_allocate(pool, trace->function_count + 1, sizeof(uint32_t)),
	};
	const struct trace_visitor visitor = { .context = &search,
					       .enter = on_enter,
					       .leave = on_leave };

	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		walk_thread(walker, thread, &visitor);
		add_profile(&search, walker, thread);
	}
	pool_free(search.is_match);
	pool_free(search.open_counts);
	pool_free(search.path);
	return search.sums;
}

struct relative *relatives_find(struct walker *walker, const char *glob, enum relation relation,
				struct read_error *error)
{
	return walker_run(walker, relatives_task, &(struct request){ glob, relation }, error);
}

void relatives_free(struct relative *relatives)
{
	pool_free_group(relatives);
}
