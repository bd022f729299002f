#include "reader/index/processes.h"

#include "common/path.h"
#include "common/writer_probe.h"
#include "reader/base/order.h"
#include "reader/base/shell.h"
#include "reader/index/ids.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *const NO_ARGUMENTS[] = { NULL };

uint32_t process_index(struct scan *scan, uint32_t number)
{
	struct trace *trace = scan->loader->trace;
	const uint32_t known = hash_map_get(&scan->processes, number);

	if (known)
		return known - 1;
	trace->processes =
		pool_reserve(scan->loader->pool, trace->processes, &scan->loader->process_capacity,
			     trace->process_count + 1, sizeof *trace->processes);
	trace->processes[trace->process_count++] = (struct trace_process){
		.file = scan->file_index,
		.name = "",
		.command = "",
		.arguments = (const char **)NO_ARGUMENTS,
		.host = "",
		.options = "",
		.ids = pool_allocate(scan->loader->pool, 1, sizeof(struct process_ids)),
	};
	trace->processes[trace->process_count - 1].ids->number = number;
	hash_map_set(scan->loader->pool, &scan->processes, number, (uint32_t)trace->process_count);
	return (uint32_t)trace->process_count - 1;
}

struct trace_process *process_of(struct scan *scan, uint32_t number)
{
	const uint32_t process = process_index(scan, number);

	return &scan->loader->trace->processes[process];
}

const struct trace_process *process_find(const struct scan *scan, uint32_t number)
{
	const uint32_t known = hash_map_get(&scan->processes, number);

	return known ? &scan->loader->trace->processes[known - 1] : NULL;
}

bool process_take(struct scan *scan, const union chunk_head *head, const char *payload, size_t size)
{
	const struct process_ids *parent =
		head->process.forked_from ? process_of(scan, head->process.forked_from)->ids : NULL;
	struct trace_process *process = process_of(scan, head->chunk.process);
	char *texts = pool_copy(scan->loader->pool, payload, size);
	const char **words = NULL;
	size_t count = 0;
	size_t capacity = 0;

	for (size_t at = 0; at < size; at += strlen(texts + at) + 1) {
		words = (const char **)pool_reserve(scan->loader->pool, (void *)words, &capacity,
						    count + 2, sizeof *words);
		words[count++] = texts + at;
	}
	process->pid = head->process.pid;
	process->parent_pid = head->process.parent_pid;
	process->ids->is_described = true;
	process->ids->begun_ticks = head->chunk.time.ticks;
	process->ids->forked_from = parent;
	process->ids->inherited_ids = head->process.inherited_ids;
	if (count < 2)
		return true;
	process->host = words[0];
	process->options = words[1];
	process->arguments = words + 2;
	process->argument_count = count - 2;
	process->command = join_for_shell(scan->loader->pool, words + 2, count - 2);
	process->name = count > 2 ? base_name(words[2]) : "";
	return true;
}

/* Not by kill(): the reader refers to nothing that can end a process. */
static bool exists(pid_t pid)
{
	return getpgid(pid) >= 0 || errno != ESRCH;
}

bool processes_may_write(const struct scan *scan)
{
	const struct trace *trace = scan->loader->trace;
	char host[256] = "";

	gethostname(host, sizeof host - 1);
	for (size_t at = scan->first_process; at < trace->process_count; at++) {
		const struct trace_process *process = &trace->processes[at];

		if (!process->ids->has_ended && (pid_t)process->pid > 0 && *process->host &&
		    !strcmp(process->host, host) && exists((pid_t)process->pid) &&
		    luge_process_may_map((pid_t)process->pid, scan->file->descriptor))
			return true;
	}
	return false;
}

static int compare_processes(const void *left, const void *right)
{
	return order_of(((const struct trace_process *)left)->ids->number,
			((const struct trace_process *)right)->ids->number);
}

void processes_drop_leftovers(struct scan *scan)
{
	struct trace *trace = scan->loader->trace;
	size_t kept = scan->first_process;

	for (size_t at = scan->first_thread; at < trace->thread_count; at++)
		trace->threads[at].process =
			trace->processes[trace->threads[at].process].ids->number;
	for (size_t at = scan->first_process; at < trace->process_count; at++)
		if (trace->processes[at].ids->is_described)
			trace->processes[kept++] = trace->processes[at];
	trace->process_count = kept;
	if (kept > scan->first_process)
		qsort(trace->processes + scan->first_process, kept - scan->first_process,
		      sizeof *trace->processes, compare_processes);
	hash_map_free(&scan->processes);
	for (size_t at = scan->first_process; at < kept; at++)
		hash_map_set(scan->loader->pool, &scan->processes, trace->processes[at].ids->number,
			     (uint32_t)at + 1);
	kept = scan->first_thread;
	for (size_t at = scan->first_thread; at < trace->thread_count; at++) {
		const uint32_t process = hash_map_get(&scan->processes, trace->threads[at].process);

		trace->threads[at].process = process - 1;
		if (process)
			trace->threads[kept++] = trace->threads[at];
	}
	trace->thread_count = kept;
}

static int compare_switches(const void *left, const void *right)
{
	const struct function_switch *a = left;
	const struct function_switch *b = right;

	return a->id != b->id ? order_of(a->id, b->id) : order_of(a->ticks, b->ticks);
}

void processes_finish(const struct scan *scan)
{
	const struct trace *trace = scan->loader->trace;
	struct id_map map = { 0 };

	for (size_t process = scan->first_process; process < trace->process_count; process++) {
		struct process_ids *ids = trace->processes[process].ids;
		size_t kept = 0;

		if (!ids->switch_count)
			continue;
		qsort(ids->switches, ids->switch_count, sizeof *ids->switches, compare_switches);
		id_map_fill(scan->loader->pool, &map, trace, ids);
		for (size_t at = 0; at < ids->switch_count; at++) {
			struct function_switch *change = &ids->switches[at];

			change->ns = clock_instant(&ids->clock, change->ticks);
			if (change->state == LUGE_SWITCH_THROTTLED)
				trace->functions[id_function(&map, change->id)].throttled = true;
			/* That leaves no call with only one of its events. */
			if (change->state == LUGE_SWITCH_COARSE)
				trace->functions[id_function(&map, change->id)].coarsened = true;
			else
				ids->switches[kept++] = *change;
		}
		ids->switch_count = kept;
	}
	pool_free(map.functions);
}
