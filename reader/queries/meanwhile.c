#include "reader/queries/meanwhile.h"

#include "reader/base/order.h"

#include <stdlib.h>

struct watched {
	struct slow_call *slow;
	struct other_thread best; /* of the current thread */
};

struct watch {
	struct walker *walker;
	size_t thread;
	struct watched *calls; /* by start */
	size_t count;
	uint32_t *current; /* those that may overlap the present */
	size_t current_count;
	size_t next_to_start;
	uint32_t *path;
	size_t path_capacity;
	uint64_t last_ns;
};

/* The thread has had the same `depth` calls open since its last event. */
static void advance(struct watch *watch, uint64_t ns, size_t depth)
{
	const uint64_t since = watch->last_ns;

	watch->last_ns = ns;
	while (watch->next_to_start < watch->count &&
	       watch->calls[watch->next_to_start].slow->call.start_ns < ns)
		watch->current[watch->current_count++] = (uint32_t)watch->next_to_start++;
	for (size_t at = watch->current_count; depth && at--;) {
		struct watched *watched = &watch->calls[watch->current[at]];
		const struct trace_call *call = &watched->slow->call;

		if (call->end_ns <= since) {
			watch->current[at] = watch->current[--watch->current_count];
			continue;
		}

		const uint64_t shared = least(call->end_ns, ns) - greatest(call->start_ns, since);

		if (shared <= watched->best.ns)
			continue;
		watched->best = (struct other_thread){ watch->thread, shared, depth, { 0 } };
		for (size_t frame = 0; frame < least(depth, OTHER_THREAD_FRAMES); frame++)
			watched->best.functions[frame] = watch->path[depth - 1 - frame];
	}
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct watch *watch = context;

	advance(watch, call->start_ns, depth);
	watch->path = pool_reserve(&watch->walker->pool, watch->path, &watch->path_capacity,
				   depth + 1, sizeof *watch->path);
	watch->path[depth] = call->function;
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	advance(context, call->end_ns, depth + 1);
}

static void add_other_thread(struct slow_call *slow, const struct other_thread *other)
{
	size_t place = slow->other_count;

	slow->other_count = least(place + 1, MOST_OTHER_THREADS);
	for (; place && slow->others[place - 1].ns < other->ns; place--)
		if (place < MOST_OTHER_THREADS)
			slow->others[place] = slow->others[place - 1];
	if (place < MOST_OTHER_THREADS)
		slow->others[place] = *other;
}

static void read_thread(struct watch *watch)
{
	const struct trace *trace = watch->walker->trace;
	const struct trace_visitor visitor = { .context = watch,
					       .enter = on_enter,
					       .leave = on_leave };

	watch->next_to_start = watch->current_count = 0;
	walk_thread(watch->walker, watch->thread, &visitor);
	for (size_t at = 0; at < watch->next_to_start; at++) {
		struct watched *watched = &watch->calls[at];
		const struct slow_call *slow = watched->slow;

		/* Times in different files have nothing to do with each other. */
		if (watched->best.ns && slow->thread != watch->thread &&
		    &trace->files[slow->file] == thread_file(trace, watch->thread))
			add_other_thread(watched->slow, &watched->best);
		watched->best.ns = 0;
	}
}

static int compare_starts(const void *left, const void *right)
{
	return order_of(((const struct watched *)left)->slow->call.start_ns,
			((const struct watched *)right)->slow->call.start_ns);
}

void meanwhile_find(struct walker *walker, struct slow_call *calls, size_t count)
{
	const size_t thread_count = walker->trace->thread_count;
	struct watch watch = { .walker = walker,
			       .calls = pool_allocate(&walker->pool, count, sizeof *watch.calls),
			       .count = count,
			       .current =
				       pool_allocate(&walker->pool, count, sizeof *watch.current) };
	bool has_others = false;

	for (size_t at = 0; at < count; at++) {
		watch.calls[at].slow = &calls[at];
		has_others |= thread_count > 1 || calls[at].thread == NO_THREAD;
	}
	qsort(watch.calls, count, sizeof *watch.calls, compare_starts);
	for (; has_others && watch.thread < thread_count; watch.thread++)
		read_thread(&watch);
	pool_free(watch.calls);
	pool_free(watch.current);
	pool_free(watch.path);
}
