#include "reader/queries/meanwhile.h"

#include "reader/base/order.h"

#include <stdlib.h>

enum {
	IDLE_PART = 10, /* a thread that ran for less of its time was idle */
	LAST_PART = 8,  /* one that woke this near the slow call's end may have been waited for */
};

struct watched {
	struct slow_call *slow;
	/* Of the current thread. */
	struct other_thread best;
	uint64_t traced_ns;
	uint64_t blocked_ns;
	bool woke_in_time;
};

struct watch {
	struct walker *walker;
	size_t thread;
	struct watched *calls; /* by start */
	size_t count;
	uint32_t *current; /* those that may overlap the present */
	size_t current_count;
	size_t next_to_start;
	struct open_path path;
	uint64_t last_ns;
};

static void reach(struct watch *watch, uint64_t ns)
{
	while (watch->next_to_start < watch->count &&
	       watch->calls[watch->next_to_start].slow->call.start_ns < ns)
		watch->current[watch->current_count++] = (uint32_t)watch->next_to_start++;
}

/* The thread has had the same `depth` calls open since its last event. */
static void advance(struct watch *watch, uint64_t ns, size_t depth)
{
	const uint64_t since = watch->last_ns;

	watch->last_ns = ns;
	reach(watch, ns);
	for (size_t at = watch->current_count; depth && at--;) {
		struct watched *watched = &watch->calls[watch->current[at]];
		const struct trace_call *call = &watched->slow->call;

		if (call->end_ns <= since) {
			watch->current[at] = watch->current[--watch->current_count];
			continue;
		}

		const uint64_t shared = overlap(call->start_ns, call->end_ns, since, ns);

		watched->traced_ns += shared;
		if (shared > watched->best.ns)
			watched->best = other_thread_in(&watch->path, depth, watch->thread, shared);
	}
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct watch *watch = context;

	advance(watch, call->start_ns, depth);
	open_path_enter(&watch->walker->pool, &watch->path, call, depth);
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	advance(context, call->end_ns, depth + 1);
}

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	struct watch *watch = context;
	const uint64_t woken_ns = point->ns + point->value;

	if (!depth || point->kind != POINT_BLOCKED)
		return;
	reach(watch, woken_ns);
	for (size_t at = 0; at < watch->current_count; at++) {
		struct watched *watched = &watch->calls[watch->current[at]];
		const struct trace_call *call = &watched->slow->call;
		const uint64_t length = call->end_ns - call->start_ns;
		const uint64_t shared = overlap(call->start_ns, call->end_ns, point->ns, woken_ns);

		watched->blocked_ns += shared;
		watched->woke_in_time |=
			2 * shared >= length && call->end_ns - woken_ns <= length / LAST_PART;
	}
}

static bool ranks_below(const struct other_thread *a, const struct other_thread *b)
{
	return a->is_idle != b->is_idle ? a->is_idle : a->ns < b->ns;
}

static void add_other_thread(struct slow_call *slow, const struct other_thread *other)
{
	size_t place = slow->other_count;

	slow->idle_count += other->is_idle;
	slow->other_count = least(place + 1, MOST_OTHER_THREADS);
	for (; place && ranks_below(&slow->others[place - 1], other); place--)
		if (place < MOST_OTHER_THREADS)
			slow->others[place] = slow->others[place - 1];
	if (place < MOST_OTHER_THREADS)
		slow->others[place] = *other;
}

static void read_thread(struct watch *watch)
{
	const struct trace *trace = watch->walker->trace;
	const struct trace_visitor visitor = {
		.context = watch, .enter = on_enter, .leave = on_leave, .point = on_point
	};

	watch->next_to_start = watch->current_count = 0;
	walk_thread(watch->walker, watch->thread, &visitor);
	for (size_t at = 0; at < watch->next_to_start; at++) {
		struct watched *watched = &watch->calls[at];
		const struct slow_call *slow = watched->slow;

		watched->best.blocked_ns = watched->blocked_ns;
		watched->best.is_idle =
			!watched->woke_in_time &&
			watched->blocked_ns >= watched->traced_ns - watched->traced_ns / IDLE_PART;
		/* Times in different files have nothing to do with each other. */
		if (watched->best.ns && slow->thread != watch->thread &&
		    &trace->files[slow->file] == thread_file(trace, watch->thread))
			add_other_thread(watched->slow, &watched->best);
		*watched = (struct watched){ .slow = watched->slow };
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
	pool_free(watch.path.functions);
}
