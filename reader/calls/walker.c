#include "reader/calls/walker.h"

#include "common/glob.h"
#include "reader/index/names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { CHOSEN = 1, NOT_CHOSEN };

enum { LEAST_BYTES_EACH = 8 << 20 }; /* which take far longer to read than a thread does to start */

struct setup {
	struct walker *walker;
	struct progress progress;
};

struct running_task {
	struct walker *walker;
	walker_task *task;
	const void *arguments;
	void *result;
};

static bool is_listed(const struct patterns *list, uint32_t id, const char *name)
{
	char number[16];

	snprintf(number, sizeof number, "%u", id);
	for (size_t at = 0; at < list->count; at++)
		if (!strcmp(list->items[at], number) ||
		    luge_glob_matches_name(list->items[at], name))
			return true;
	return !list->count;
}

/* Returns the bytes of the selected threads. */
static uint64_t select_threads(struct walker *walker)
{
	const struct trace *trace = walker->trace;
	const struct selection *selection = &walker->selection;
	uint64_t bytes = 0;

	for (size_t at = 0; at < trace->thread_count; at++) {
		const struct trace_thread *thread = &trace->threads[at];

		walker->threads[at].is_selected =
			is_listed(&selection->threads, thread->tid, thread->name) &&
			is_listed(&selection->processes, thread->pid,
				  trace->processes[thread->process].name);
		bytes += walker->threads[at].is_selected ? thread->stream->bytes : 0;
	}
	return bytes;
}

static void set_up(void *context)
{
	const struct setup *setup = context;
	struct walker *walker = setup->walker;
	const struct trace *trace = walker->trace;
	struct pool *pool = &walker->lasting;

	if (trace->is_profile && selection_uses_time(&walker->selection))
		trap_fail(&walker->trap, READ_BAD_SELECTION,
			  "--from, --to and --min-duration need events, and a trace "
			  "recorded with --profile has only totals");
	walker->threads = pool_allocate(pool, trace->thread_count, sizeof *walker->threads);
	walker->choices = pool_allocate(pool, trace->function_count, sizeof *walker->choices);
	walker->open_counts = pool_allocate(pool, trace->function_count, sizeof(uint32_t));
	walker->selected_open_counts = pool_allocate(pool, trace->function_count, sizeof(uint32_t));
	cursor_buffers_init(&walker->buffers, pool, setup->progress, select_threads(walker));
}

struct walker *walker_create(const struct trace *trace, const struct selection *selection,
			     struct progress progress, struct read_error *error)
{
	const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	struct walker *walker = calloc(1, sizeof *walker);

	if (!walker) {
		read_error_set(error, READ_NO_MEMORY, OUT_OF_MEMORY);
		return NULL;
	}
	walker->trace = trace;
	walker->selection = *selection;
	walker->cpus = cpus > 0 ? (size_t)cpus : 1;
	walker->least_bytes_each = LEAST_BYTES_EACH;
	pool_init(&walker->pool, &walker->trap);
	pool_init(&walker->lasting, &walker->trap);
	if (trap_run(&walker->trap, set_up, &(struct setup){ walker, progress }, error))
		return walker;
	walker_destroy(walker);
	return NULL;
}

void walker_destroy(struct walker *walker)
{
	if (walker)
		pool_clear(&walker->lasting);
	free(walker);
}

void walker_set_window(struct walker *walker, uint64_t from_ns, uint64_t to_ns)
{
	walker->selection.from_ns = from_ns;
	walker->selection.to_ns = to_ns;
}

bool walker_selects(const struct walker *walker, size_t thread)
{
	return walker->threads[thread].is_selected;
}

bool walker_selects_listed(const struct walker *walker, const struct listed_call *call)
{
	if (call->thread != NO_THREAD)
		return walker_selects(walker, call->thread);
	return is_listed(&walker->selection.threads, call->tid, "") &&
	       is_listed(&walker->selection.processes, call->pid, call->process_name);
}

static void call_task(void *context)
{
	struct running_task *running = context;

	running->result = running->task(running->walker, running->arguments);
}

/* A task that failed has left calls open. */
static void recover(struct walker *walker)
{
	const size_t size = walker->trace->function_count * sizeof *walker->open_counts;

	memset(walker->open_counts, 0, size);
	memset(walker->selected_open_counts, 0, size);
	pool_clear(&walker->pool);
}

void *walker_run(struct walker *walker, walker_task *task, const void *arguments,
		 struct read_error *error)
{
	struct running_task running = { walker, task, arguments, NULL };

	if (walker->is_busy) {
		read_error_set(error, READ_BUSY, "a walk within a walk needs a walker of its own");
		return NULL;
	}
	walker->is_busy = true;
	if (trap_run(&walker->trap, call_task, &running, error))
		pool_detach(&walker->pool);
	else
		recover(walker);
	walker->is_busy = false;
	return running.result;
}

const struct id_map *walker_ids(struct walker *walker, size_t thread)
{
	id_map_fill(&walker->lasting, &walker->ids, walker->trace,
		    walker->trace->processes[walker->trace->threads[thread].process].ids);
	return &walker->ids;
}

static bool matches(const struct walker *walker, uint32_t function, const char *glob)
{
	bool is_match;

	if (!trace_match(walker->trace, function, glob, &is_match))
		pool_fail_no_memory(&walker->pool);
	return is_match;
}

static __attribute__((noinline)) uint8_t choose(const struct walker *walker, uint32_t function)
{
	const struct patterns *globs = &walker->selection.functions;

	for (size_t at = 0; at < globs->count; at++)
		if (matches(walker, function, globs->items[at]))
			return CHOSEN;
	return globs->count ? NOT_CHOSEN : CHOSEN;
}

bool walker_chooses(struct walker *walker, uint32_t function)
{
	if (!walker->choices[function])
		walker->choices[function] = choose(walker, function);
	return walker->choices[function] == CHOSEN;
}

bool *walker_match_all(struct walker *walker, const char *glob)
{
	const size_t count = walker->trace->function_count;
	bool *is_match = pool_allocate(&walker->pool, count + 1, sizeof *is_match);

	for (uint32_t function = 0; function < count; function++)
		is_match[function] = matches(walker, function, glob);
	return is_match;
}
