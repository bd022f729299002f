#include "reader/index/slow_list.h"

#include "reader/base/order.h"
#include "reader/index/block_end.h"
#include "reader/index/ids.h"
#include "reader/index/processes.h"

#include <stdlib.h>
#include <string.h>

/* A stretch of a thread's blocks with no gap. */
struct run {
	uint64_t begun_ticks;
	const struct block *last;
	/* These are found when first needed. */
	bool is_measured;
	uint64_t event_ticks; /* of its last entry or exit */
	uint64_t end_ticks;   /* nothing that the thread did is missing before this */
};

struct runs {
	const struct scan *scan;
	const struct stream *stream;
	struct run *all;
	size_t count;
	size_t capacity;
};

bool slow_list_take(struct scan *scan, const union chunk_head *head, const char *rows, size_t size)
{
	const size_t row_size = head->table.row_size;
	struct luge_slow_call row;

	if (row_size < sizeof row)
		return false;
	scan->has_slow_table = true;
	for (size_t at = 0; at + row_size <= size; at += row_size) {
		memcpy(&row, rows + at, sizeof row);
		if (!row.number || row.number == LUGE_SLOW_BUSY)
			continue;
		scan->slow_rows =
			pool_reserve(scan->loader->pool, scan->slow_rows, &scan->slow_capacity,
				     scan->slow_count + 1, sizeof row);
		scan->slow_rows[scan->slow_count++] = row;
	}
	return true;
}

/* Of the rows of one call, that which knows most comes first. */
static int compare_rows(const void *left, const void *right)
{
	const struct luge_slow_call *a = left;
	const struct luge_slow_call *b = right;

	if (a->number != b->number)
		return order_of(a->number, b->number);
	return a->end_ticks != b->end_ticks
		       ? order_of(b->end_ticks, a->end_ticks)
		       : order_of(a->flags & LUGE_SLOW_RUNNING, b->flags & LUGE_SLOW_RUNNING);
}

static int compare_streams(const void *left, const void *right)
{
	const struct luge_slow_call *a = left;
	const struct luge_slow_call *b = right;

	return a->stream != b->stream ? order_of(a->stream, b->stream)
				      : order_of(a->number, b->number);
}

static void merge_rows(struct scan *scan)
{
	struct luge_slow_call *rows = scan->slow_rows;
	size_t kept = 0;

	qsort(rows, scan->slow_count, sizeof *rows, compare_rows);
	for (size_t at = 0; at < scan->slow_count; at++) {
		if (kept && rows[kept - 1].number == rows[at].number)
			rows[kept - 1].flags |= rows[at].flags & LUGE_SLOW_SUSPENDED;
		else
			rows[kept++] = rows[at];
	}
	scan->slow_count = kept;
	/* In a live file, some may have been listed since the header was read. */
	scan->file->slow_calls = greatest(scan->file->slow_calls, kept);
	qsort(rows, kept, sizeof *rows, compare_streams);
}

static void find_runs(struct runs *runs, const struct stream *stream)
{
	if (runs->stream == stream)
		return;
	runs->stream = stream;
	runs->count = 0;
	for (size_t at = 0; at < stream->block_count; at++) {
		const struct block *block = &stream->blocks[at];

		if (!at || !block_is_continued(block - 1)) {
			runs->all =
				pool_reserve(runs->scan->loader->pool, runs->all, &runs->capacity,
					     runs->count + 1, sizeof *runs->all);
			runs->all[runs->count++] =
				(struct run){ .begun_ticks = block->begun_ticks };
		}
		runs->all[runs->count - 1].last = block;
	}
}

/* Whether the stream has all that its thread did, from this block on. */
static bool is_up_to_date(const struct stream *stream, const struct block *block)
{
	return block == &stream->blocks[stream->block_count - 1] && block->is_open &&
	       !block->is_torn;
}

static void measure(const struct runs *runs, struct run *run)
{
	const struct stream *stream = runs->stream;
	const struct block *block = run->last;

	if (run->is_measured)
		return;

	const struct block_end end =
		block_end_find(runs->scan->loader->pool, runs->scan->file, block, UINT64_MAX);

	run->is_measured = true;
	run->event_ticks = greatest(end.event_ticks, block->begun_ticks);
	run->end_ticks = greatest(run->event_ticks, block->is_torn ? 0 : block->left_ticks);
	if (end.how == ENDS_WITH_THREAD)
		run->end_ticks = UINT64_MAX;
	else if (block == &stream->blocks[stream->block_count - 1] && !block->is_torn)
		run->end_ticks = greatest(run->end_ticks, stream->alive_ticks);
}

/* The process that gives a call its name runs the same program, and so has the same counter. */
static const struct trace_clock *clock_of(const struct scan *scan, const struct luge_slow_call *row)
{
	const struct trace_process *own = process_find(scan, row->process);
	const struct trace_process *process = own ? own : process_find(scan, row->names);

	return process ? &process->ids->clock : &scan->file->clock;
}

static void find_history(const struct runs *runs, const struct luge_slow_call *row,
			 struct listed_call *call)
{
	const bool has_exit = !(row->flags & (LUGE_SLOW_RUNNING | LUGE_SLOW_UNWOUND));

	for (struct run *run = runs->all; run < runs->all + runs->count; run++) {
		if (run->begun_ticks > row->end_ticks ||
		    (run + 1 < runs->all + runs->count && run[1].begun_ticks <= row->start_ticks))
			continue;
		measure(runs, run);
		if (run->end_ticks < row->start_ticks)
			continue;
		call->history = HISTORY_PARTIAL;
		if (run->begun_ticks <= row->start_ticks)
			call->unbroken_since_ns =
				clock_instant(clock_of(runs->scan, row), run->begun_ticks);
		/* An exit may begin a block, so the one before it can be left after the call's end.
		 * One that is missing from the thread's present block is about to be stored. */
		if (run->begun_ticks <= row->start_ticks && !(row->flags & LUGE_SLOW_SUSPENDED) &&
		    (has_exit && !is_up_to_date(runs->stream, run->last)
			     ? run->event_ticks
			     : run->end_ticks) >= row->end_ticks) {
			call->history = HISTORY_WHOLE;
			return;
		}
	}
}

static void name_call(const struct scan *scan, const struct luge_slow_call *row,
		      struct listed_call *call)
{
	const struct trace_process *processes[] = { process_find(scan, row->process),
						    process_find(scan, row->names) };

	call->function = FUNCTION_UNKNOWN;
	call->process_name = "";
	for (size_t at = 0; at < sizeof processes / sizeof processes[0]; at++) {
		if (!processes[at])
			continue;
		if (call->function == FUNCTION_UNKNOWN)
			call->function =
				id_look_up(scan->loader->trace, processes[at]->ids, row->id);
		if (!*call->process_name)
			call->process_name = processes[at]->name;
	}
}

/* A silent thread was still in its open calls when one of them was last seen. */
static void note_alive(const struct scan *scan, const struct hash_map *threads)
{
	for (size_t at = 0; at < scan->slow_count; at++) {
		const struct luge_slow_call *row = &scan->slow_rows[at];
		const uint32_t thread = hash_map_get(threads, row->stream);
		struct stream *stream =
			thread ? scan->loader->trace->threads[thread - 1].stream : NULL;

		if (stream && !(row->flags & LUGE_SLOW_SUSPENDED) &&
		    is_up_to_date(stream, &stream->blocks[stream->block_count - 1]))
			stream->alive_ticks = greatest(stream->alive_ticks, row->end_ticks);
	}
}

void slow_list_finish(struct scan *scan)
{
	struct loader *loader = scan->loader;
	struct trace *trace = loader->trace;
	struct hash_map threads = { 0 };
	struct runs runs = { .scan = scan };

	if (!scan->slow_count)
		return;
	merge_rows(scan);
	for (size_t at = scan->first_thread; at < trace->thread_count; at++)
		if (!trace->threads[at].stream->is_profile)
			hash_map_set(loader->pool, &threads, trace->threads[at].stream->number,
				     (uint32_t)at + 1);
	note_alive(scan, &threads);
	trace->listed_calls =
		pool_reserve(loader->pool, trace->listed_calls, &loader->listed_capacity,
			     trace->listed_count + scan->slow_count, sizeof *trace->listed_calls);
	for (size_t at = 0; at < scan->slow_count; at++) {
		const struct luge_slow_call *row = &scan->slow_rows[at];
		const uint32_t thread = hash_map_get(&threads, row->stream);
		struct listed_call *call = &trace->listed_calls[trace->listed_count++];

		*call = (struct listed_call){
			.number = row->number,
			.start_ns = clock_instant(clock_of(scan, row), row->start_ticks),
			.end_ns = clock_instant(clock_of(scan, row),
						greatest(row->start_ticks, row->end_ticks)),
			.file = scan->file_index,
			.thread = thread ? thread - 1 : NO_THREAD,
			.pid = row->pid,
			.tid = row->tid,
			.flags = row->flags,
			.unbroken_since_ns = UINT64_MAX,
		};
		name_call(scan, row, call);
		if (thread) {
			find_runs(&runs, trace->threads[call->thread].stream);
			find_history(&runs, row, call);
		}
	}
	pool_free(runs.all);
	pool_free(scan->slow_rows);
	hash_map_free(&threads);
}

static int compare_calls(const void *left, const void *right)
{
	const struct listed_call *a = left;
	const struct listed_call *b = right;

	if (a->thread != b->thread)
		return order_of(a->thread, b->thread);
	return a->start_ns != b->start_ns ? order_of(a->start_ns, b->start_ns)
					  : order_of(b->end_ns, a->end_ns);
}

void slow_list_sort(struct trace *trace)
{
	if (trace->listed_count)
		qsort(trace->listed_calls, trace->listed_count, sizeof *trace->listed_calls,
		      compare_calls);
}
