#include "reader/queries/throttled.h"

#include "reader/base/order.h"

#include <stdlib.h>

/* A time for which a function was throttled. */
struct outage {
	uint64_t from_ns;
	uint64_t to_ns;
	uint64_t reach_ns; /* the latest `to_ns` of this one and those before it */
	uint32_t function;
};

/* Those of one process, by their start. */
struct outages {
	struct pool *pool;
	struct id_map ids;
	struct outage *all;
	size_t count;
	size_t capacity;
	struct hash_map
		first_switches; /* by id: 1 + the index of its first in the process itself */
};

struct subject {
	const struct process_ids *process;
	struct slow_call *slow;
};

static void add_outage(struct outages *outages, const struct function_switch *change,
		       uint64_t to_ns)
{
	if (change->state != LUGE_SWITCH_THROTTLED)
		return;
	outages->all = pool_reserve(outages->pool, outages->all, &outages->capacity,
				    outages->count + 1, sizeof *outages->all);
	outages->all[outages->count++] = (struct outage){
		.from_ns = change->ns,
		.to_ns = to_ns,
		.function = id_function(&outages->ids, change->id),
	};
}

static const struct function_switch *next_of_id(const struct process_ids *process, size_t at)
{
	const struct function_switch *next = &process->switches[at + 1];

	return at + 1 < process->switch_count && next->id == next[-1].id ? next : NULL;
}

/* A child has its parent's code as it was at the fork, until it switches a function itself. */
static void add_inherited(struct outages *outages, const struct trace *trace,
			  const struct process_ids *own)
{
	const struct process_ids *child = own;
	struct hash_map settled = { 0 };
	uint32_t limit = UINT32_MAX;

	for (size_t left = least(trace->process_count, MOST_GENERATIONS);
	     left && child->forked_from && child->forked_from->is_described; left--) {
		const struct process_ids *parent = child->forked_from;

		limit = (uint32_t)least(limit, child->inherited_ids);
		for (size_t at = 0; at < parent->switch_count; at++) {
			const struct function_switch *change = &parent->switches[at];
			const struct function_switch *next = next_of_id(parent, at);
			const uint32_t first = hash_map_get(&outages->first_switches, change->id);

			if (change->id < limit && change->ticks <= child->begun_ticks &&
			    (!next || next->ticks > child->begun_ticks) &&
			    !hash_map_set(outages->pool, &settled, change->id, 1))
				add_outage(outages, change,
					   first ? own->switches[first - 1].ns : UINT64_MAX);
		}
		child = parent;
	}
	hash_map_free(&settled);
}

static int compare_outages(const void *left, const void *right)
{
	const struct outage *a = left;
	const struct outage *b = right;

	return a->from_ns != b->from_ns ? order_of(a->from_ns, b->from_ns)
					: order_of(b->function, a->function);
}

static void list_outages(struct outages *outages, const struct trace *trace,
			 const struct process_ids *process)
{
	uint64_t reach = 0;

	outages->count = 0;
	id_map_fill(outages->pool, &outages->ids, trace, process);
	for (size_t at = process->switch_count; at--;) {
		const struct function_switch *next = next_of_id(process, at);

		add_outage(outages, &process->switches[at], next ? next->ns : UINT64_MAX);
		hash_map_set(outages->pool, &outages->first_switches, process->switches[at].id,
			     (uint32_t)at + 1);
	}
	add_inherited(outages, trace, process);
	hash_map_free(&outages->first_switches);
	if (outages->count)
		qsort(outages->all, outages->count, sizeof *outages->all, compare_outages);
	for (size_t at = 0; at < outages->count; at++)
		outages->all[at].reach_ns = reach = greatest(reach, outages->all[at].to_ns);
}

static void add_function(struct slow_call *slow, uint32_t function)
{
	for (size_t at = 0; at < slow->throttled_count; at++)
		if (slow->throttled[at] == function)
			return;
	slow->throttled[slow->throttled_count++] = function;
}

static void add_overlapping(const struct outages *outages, struct slow_call *slow)
{
	size_t end = 0;

	for (size_t high = outages->count; end < high;) {
		const size_t middle = end + (high - end) / 2;

		if (outages->all[middle].from_ns < slow->call.end_ns)
			end = middle + 1;
		else
			high = middle;
	}
	for (; end && slow->throttled_count < MOST_THROTTLED; end--) {
		const struct outage *outage = &outages->all[end - 1];

		if (outage->reach_ns <= slow->call.start_ns)
			return;
		if (outage->to_ns > slow->call.start_ns)
			add_function(slow, outage->function);
	}
}

static int compare_subjects(const void *left, const void *right)
{
	return order_of((uintptr_t)((const struct subject *)left)->process,
			(uintptr_t)((const struct subject *)right)->process);
}

void throttled_find(struct walker *walker, struct slow_call *calls, size_t count)
{
	const struct trace *trace = walker->trace;
	struct subject *subjects = pool_allocate(&walker->pool, count, sizeof *subjects);
	struct outages outages = { .pool = &walker->pool };
	size_t subject_count = 0;

	for (struct slow_call *slow = calls; slow < calls + count; slow++)
		if (trace->files[slow->file].flags & LUGE_FILE_BUDGET && slow->thread != NO_THREAD)
			subjects[subject_count++] = (struct subject){
				trace->processes[trace->threads[slow->thread].process].ids, slow
			};
	qsort(subjects, subject_count, sizeof *subjects, compare_subjects);
	for (size_t at = 0; at < subject_count; at++) {
		if (!at || subjects[at].process != subjects[at - 1].process)
			list_outages(&outages, trace, subjects[at].process);
		add_overlapping(&outages, subjects[at].slow);
	}
	pool_free(subjects);
	pool_free(outages.all);
	pool_free(outages.ids.functions);
}
