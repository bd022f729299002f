#include "reader/queries/holders.h"

#include "common/format.h"
#include "reader/base/order.h"

/* A shorter wait than this part of the slow call explains nothing. */
enum { LEAST_PART = 100 };

struct sought {
	const struct slow_call *slow;
	struct lock_wait *wait;
	uint64_t start_ns;
	uint64_t end_ns;
	uint64_t lock;
	uint64_t released_ns; /* the latest release so far, by any thread */
	/* Of the thread that is being read. */
	bool is_wanted;
	bool has_released;
	struct other_thread best;
};

struct search {
	struct pool *pool;
	struct sought *all;
	size_t count;
	size_t thread;
	struct open_path path;
};

static const struct example_call *example_of(const struct slow_call *slow, uint32_t node)
{
	return &slow->nodes[node].longest;
}

static void list_lock_waits(struct slow_call *slow)
{
	for (uint32_t node = 1; node < slow->tree.count; node++) {
		const struct example_call *call = example_of(slow, node);
		const struct trace_point *holder =
			call_values_find(&call->values, LUGE_VALUE_HOLDER);
		size_t place = slow->lock_wait_count;

		if (!call_values_find(&call->values, LUGE_VALUE_AWAITED) ||
		    slow->tree.nodes[node].total_ns < slow->call.duration_ns / LEAST_PART)
			continue;
		slow->lock_wait_count = least(place + 1, MOST_LOCK_WAITS);
		for (; place && example_of(slow, slow->lock_waits[place - 1].node)->duration_ns <
					call->duration_ns;
		     place--)
			if (place < MOST_LOCK_WAITS)
				slow->lock_waits[place] = slow->lock_waits[place - 1];
		if (place < MOST_LOCK_WAITS)
			slow->lock_waits[place] = (struct lock_wait){
				.node = node,
				.holder_tid = holder ? (uint32_t)holder->value : 0,
				.holder.thread = NO_THREAD,
			};
	}
}

static void on_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct search *search = context;

	open_path_enter(search->pool, &search->path, call, depth);
}

/* Callees leave first, so the first to have lasted for half the wait is the innermost. */
static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	const struct search *search = context;

	for (struct sought *sought = search->all; sought < search->all + search->count; sought++) {
		const uint64_t shared =
			overlap(call->start_ns, call->end_ns, sought->start_ns, sought->end_ns);

		if (sought->is_wanted && shared > sought->best.ns &&
		    2 * sought->best.ns < sought->end_ns - sought->start_ns)
			sought->best =
				other_thread_in(&search->path, depth + 1, search->thread, shared);
	}
}

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	const struct search *search = context;

	(void)depth;
	if (point->kind != POINT_VALUE || point->value_kind != LUGE_VALUE_RELEASED)
		return;
	for (struct sought *sought = search->all; sought < search->all + search->count; sought++) {
		if (sought->is_wanted && point->value == sought->lock &&
		    point->ns >= sought->released_ns && point->ns <= sought->end_ns) {
			sought->released_ns = point->ns;
			sought->has_released = true;
		}
	}
}

/* A mutex may be shared with another process, but an address means nothing there. */
static bool may_be_holder(const struct trace *trace, const struct sought *sought, size_t thread)
{
	const struct slow_call *slow = sought->slow;

	if (thread == slow->thread || &trace->files[slow->file] != thread_file(trace, thread))
		return false;
	if (sought->wait->holder_tid && !sought->wait->was_released)
		return trace->threads[thread].tid == sought->wait->holder_tid;
	return trace->threads[thread].pid == slow->pid;
}

static void read_thread(struct walker *walker, struct search *search)
{
	const struct trace_visitor visitor = {
		.context = search, .enter = on_enter, .leave = on_leave, .point = on_point
	};
	struct sought *const end = search->all + search->count;
	bool is_wanted = false;

	for (struct sought *sought = search->all; sought < end; sought++) {
		sought->is_wanted = may_be_holder(walker->trace, sought, search->thread);
		sought->has_released = false;
		sought->best = (struct other_thread){ .thread = search->thread };
		is_wanted |= sought->is_wanted;
	}
	if (is_wanted)
		walk_thread(walker, search->thread, &visitor);
	for (struct sought *sought = search->all; sought < end; sought++) {
		struct lock_wait *wait = sought->wait;
		const bool is_named = wait->holder_tid && !wait->was_released;

		if (sought->is_wanted && is_named && sought->best.ns >= wait->holder.ns)
			wait->holder = sought->best;
		else if (sought->has_released && !is_named)
			*wait = (struct lock_wait){ wait->node,
						    walker->trace->threads[search->thread].tid,
						    true, sought->best };
	}
}

void holders_find(struct walker *walker, struct slow_call *calls, size_t count)
{
	struct search search = { .pool = &walker->pool };
	size_t capacity = 0;

	for (struct slow_call *slow = calls; slow < calls + count; slow++) {
		list_lock_waits(slow);
		for (size_t at = 0; at < slow->lock_wait_count; at++) {
			const struct example_call *call =
				example_of(slow, slow->lock_waits[at].node);

			search.all = pool_reserve(search.pool, search.all, &capacity,
						  search.count + 1, sizeof *search.all);
			search.all[search.count++] = (struct sought){
				.slow = slow,
				.wait = &slow->lock_waits[at],
				.start_ns = call->start_ns,
				.end_ns = call->end_ns,
				.lock = call_values_find(&call->values, LUGE_VALUE_AWAITED)->value,
				.released_ns = call->start_ns,
			};
		}
	}
	for (; search.count && search.thread < walker->trace->thread_count; search.thread++)
		read_thread(walker, &search);
	pool_free(search.all);
	pool_free(search.path.functions);
}
