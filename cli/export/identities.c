#include "cli/export/identities.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "reader/base/hash_map.h"
#include "reader/base/order.h"
#include "reader/index/ids.h"
#include "reader/index/stream.h"

#include <stdlib.h>
#include <string.h>

enum { HIGHEST_SYSTEM_ID = 1 << 22 }; /* Linux's PID_MAX_LIMIT */

/* A program image, or a guest: a thread that has another pid than its image. That is a child of
 * vfork, or in an XRay log any child. */
struct part {
	uint32_t pid;
	uint32_t serial; /* processes and streams are numbered together, as they begin */
	uint32_t process;
	bool is_guest;
	size_t first_thread;
	size_t end_thread;
};

/* When a part's events were; both 0 if it has none. */
struct span {
	uint64_t first_ns;
	uint64_t last_ns;
};

struct numbering {
	struct pool pool;
	struct hash_map owners;  /* by number: the system's process that has it in the export */
	struct hash_map numbers; /* by that process and true number: the one in the export */
	struct hash_map true_numbers;
	uint32_t last_spare;
};

static bool is_guest(const struct trace *trace, size_t thread)
{
	return trace->threads[thread].pid != trace->processes[trace->threads[thread].process].pid;
}

static int compare_parts(const void *left, const void *right)
{
	const struct part *a = left;
	const struct part *b = right;

	return a->pid != b->pid ? order_of(a->pid, b->pid) : order_of(a->serial, b->serial);
}

/* Sorts them by pid, then as they began. Returns their count. */
static size_t list_parts(const struct trace *trace, struct part *parts)
{
	size_t count = 0;

	for (size_t thread = 0; count < trace->process_count; count++) {
		const struct trace_process *process = &trace->processes[count];

		parts[count] = (struct part){ .pid = process->pid,
					      .serial = process->ids->number,
					      .process = (uint32_t)count,
					      .first_thread = thread };
		while (thread < trace->thread_count && trace->threads[thread].process == count)
			thread++;
		parts[count].end_thread = thread;
	}
	for (size_t at = 0; at < trace->thread_count; at++) {
		const struct trace_thread *thread = &trace->threads[at];

		if (is_guest(trace, at))
			parts[count++] = (struct part){
				thread->pid, thread->stream->number, thread->process, true, at,
				at + 1
			};
	}
	qsort(parts, count, sizeof *parts, compare_parts);
	return count;
}

static struct span measure(struct input *input, struct walker *walker, const struct part *part)
{
	struct span span = { 0 };

	for (size_t thread = part->first_thread; thread < part->end_thread; thread++) {
		struct walk_totals totals;

		if (is_guest(input->trace, thread) != part->is_guest)
			continue;
		if (!trace_walk(walker, thread, &(struct trace_visitor){ 0 }, &totals,
				&input->error))
			fail_with_error(&input->error);
		if (totals.last_ns && (!span.last_ns || totals.first_ns < span.first_ns))
			span.first_ns = totals.first_ns;
		span.last_ns = greatest(span.last_ns, totals.last_ns);
	}
	return span;
}

/* Whether an exec can have led from the one to the other, if their times allow it. */
static bool may_follow(const struct trace *trace, const struct part *earlier,
		       const struct part *later)
{
	const struct trace_process *before = &trace->processes[earlier->process];
	const struct trace_process *after = &trace->processes[later->process];

	return !later->is_guest && !after->ids->forked_from && !strcmp(before->host, after->host) &&
	       (earlier->is_guest || !before->ids->has_ended);
}

static bool are_one_guest(const struct trace *trace, const struct part *earlier,
			  const struct part *later)
{
	return earlier->is_guest && later->is_guest && trace->files->is_llvm_log;
}

/* By thread, a number from 1 for the system's process that it belongs to. */
static uint32_t *find_owners(struct input *input)
{
	const struct trace *trace = input->trace;
	struct part *parts = allocate(trace->process_count + trace->thread_count, sizeof *parts);
	const size_t count = list_parts(trace, parts);
	struct walker *walker = input_other_walker(input, &(struct selection){ 0 });
	uint32_t *owners = allocate(trace->thread_count, sizeof *owners);
	uint32_t owner = 0;
	uint64_t busy_until_ns = 0;

	for (const struct part *part = parts; part < parts + count; part++) {
		const bool shares_pid = part > parts && part[-1].pid == part->pid;
		const bool may_be_exec = shares_pid && may_follow(trace, part - 1, part);
		const bool may_exec = part + 1 < parts + count && part[1].pid == part->pid &&
				      may_follow(trace, part, part + 1);
		const struct span span =
			may_be_exec || may_exec ? measure(input, walker, part) : (struct span){ 0 };
		const bool is_exec =
			may_be_exec && (!span.last_ns || span.first_ns >= busy_until_ns);

		if (!is_exec && !(shares_pid && are_one_guest(trace, part - 1, part))) {
			owner++;
			busy_until_ns = 0;
		}
		busy_until_ns = greatest(busy_until_ns, span.last_ns);
		for (size_t thread = part->first_thread; thread < part->end_thread; thread++)
			if (is_guest(trace, thread) == part->is_guest)
				owners[thread] = owner;
	}
	walker_destroy(walker);
	free(parts);
	return owners;
}

/* Pids and tids are one set of numbers, so a main thread's stay equal. */
static uint32_t number_for(struct numbering *numbering, uint32_t owner, uint32_t true_number)
{
	const uint64_t key = (uint64_t)owner << 32 | true_number;

	if (!hash_map_get(&numbering->owners, true_number))
		hash_map_set(&numbering->pool, &numbering->owners, true_number, owner);
	if (hash_map_get(&numbering->owners, true_number) == owner)
		return true_number;
	if (!hash_map_get(&numbering->numbers, key)) {
		while (hash_map_get(&numbering->true_numbers, ++numbering->last_spare))
			continue;
		hash_map_set(&numbering->pool, &numbering->numbers, key, numbering->last_spare);
	}
	return hash_map_get(&numbering->numbers, key);
}

static char *name_for(const char *name, const char *kind, uint32_t number, uint32_t true_number)
{
	return number == true_number ? format_text("%s", name)
				     : format_text("%s [%s %u]", name, kind, true_number);
}

struct identity *identities_assign(struct input *input)
{
	const struct trace *trace = input->trace;
	struct identity *identities = allocate(trace->thread_count, sizeof *identities);
	uint32_t *owners = find_owners(input);
	struct trap trap = { .handler = fail_with_error };
	struct numbering numbering = { .last_spare = HIGHEST_SYSTEM_ID };

	pool_init(&numbering.pool, &trap);
	for (size_t at = 0; at < trace->thread_count; at++) {
		hash_map_set(&numbering.pool, &numbering.true_numbers, trace->threads[at].pid, 1);
		hash_map_set(&numbering.pool, &numbering.true_numbers, trace->threads[at].tid, 1);
	}
	for (size_t at = 0; at < trace->thread_count; at++) {
		const struct trace_thread *thread = &trace->threads[at];
		const uint32_t pid = number_for(&numbering, owners[at], thread->pid);
		const uint32_t tid = number_for(&numbering, owners[at], thread->tid);

		identities[at] = (struct identity){
			thread->process,
			pid,
			tid,
			name_for(trace->processes[thread->process].name, "pid", pid, thread->pid),
			name_for(thread->name, "tid", tid, thread->tid),
		};
	}
	if (numbering.numbers.count)
		remark("some processes shared a pid or tid; to stay apart, the later ones have "
		       "numbers above %d here",
		       HIGHEST_SYSTEM_ID);
	pool_clear(&numbering.pool);
	free(owners);
	return identities;
}

void identities_free(struct identity *identities, const struct trace *trace)
{
	for (size_t at = 0; at < trace->thread_count; at++) {
		free(identities[at].process_name);
		free(identities[at].thread_name);
	}
	free(identities);
}

const struct identity *identity_of_process(const struct identity *identities,
					   const struct trace *trace, size_t process)
{
	size_t first = 0;

	for (size_t end = trace->thread_count; first < end;) {
		const size_t middle = first + (end - first) / 2;

		if (identities[middle].process < process)
			first = middle + 1;
		else
			end = middle;
	}
	for (size_t at = first; at < trace->thread_count && identities[at].process == process; at++)
		if (!is_guest(trace, at))
			return &identities[at];
	return &identities[first];
}
