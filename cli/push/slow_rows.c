#include "cli/push/slow_rows.h"

#include "cli/core/memory.h"
#include "cli/input/values.h"
#include "common/segments.h"
#include "reader/base/order.h"
#include "reader/queries/slow_calls.h"

#include <stdlib.h>
#include <string.h>

enum { PARCEL_BYTES = 4 << 20 };
enum { DEPTH, CALLS, TOTAL, SELF, BLOCKED, PREEMPTED, TREE_FIGURES };

/* A call that is still running gets a row each time that it is seen to be longer. */
static uint64_t key_of(const struct trace *trace, const struct source *source,
		       const struct listed_call *call)
{
	uint64_t key = id_of_number(run_id_of(trace), call->number);

	for (size_t at = 0; at < source->given->count; at++)
		key = id_of_text(id_of_text(key, source->given->items[at].name),
				 source->given->items[at].value);
	return id_of_number(key, call->flags & LUGE_SLOW_RUNNING ? call->end_ns : 0);
}

static const char *state_of(const struct listed_call *call)
{
	if (call->flags & LUGE_SLOW_RUNNING)
		return "running";
	return call->flags & LUGE_SLOW_UNWOUND ? "unwound" : "returned";
}

static void put_tree(struct buffer *row, const struct trace *trace, const struct tree *tree)
{
	put_varint(row, tree->count - 1);
	for (uint32_t at = 0; (at = tree_next(tree, at));)
		row_put_text(row, function_name(trace, tree->nodes[at].function));
	for (int figure = 0; figure < TREE_FIGURES; figure++) {
		put_varint(row, tree->count - 1);
		for (uint32_t at = 0; (at = tree_next(tree, at));) {
			const struct tree_node *node = &tree->nodes[at];
			const uint64_t figures[TREE_FIGURES] = {
				[DEPTH] = node->depth - 1,
				[CALLS] = node->calls,
				[TOTAL] = node->total_ns,
				[SELF] = node->self_ns,
				[BLOCKED] = node->waits.blocked_ns,
				[PREEMPTED] = node->waits.preempted_ns,
			};

			row_put_number(row, figures[figure]);
		}
	}
}

static void put_call(struct parcel *parcel, const struct trace *trace, const struct source *source,
		     const struct slow_call *slow)
{
	static const char *const histories[] = { [HISTORY_NONE] = "none",
						 [HISTORY_PARTIAL] = "partial",
						 [HISTORY_WHOLE] = "whole" };
	const struct listed_call *listed = slow->listed;
	const uint64_t key = key_of(trace, source, listed);
	const uint64_t start_ns = trace->files->start_unix_ns + slow->call.start_ns;
	const uint64_t numbers[] = { key,      run_id_of(trace),       listed->number,
				     start_ns, slow->call.duration_ns, slow->pid,
				     slow->tid };
	const struct call_values values =
		slow->tree.count > 1 ? slow->nodes[1].longest.values : (struct call_values){ 0 };
	char *captured = values_text(trace, values.items, values.count);
	struct buffer *row = &parcel->body;

	row_put_time(row, start_ns);
	source_put_labels(row, source);
	buffer_append(row, numbers, sizeof numbers);
	row_put_text(row, slow->thread == NO_THREAD ? "" : trace->threads[slow->thread].name);
	row_put_text(row, function_name(trace, listed->function));
	row_put_text(row, state_of(listed));
	row_put_text(row, histories[listed->history]);
	row_put_text(row, captured);
	put_varint(row, slow->mark_count);
	for (size_t at = 0; at < slow->mark_count; at++)
		row_put_bytes(row, slow->marks[at].bytes, slow->marks[at].size);
	put_tree(row, trace, &slow->tree);
	parcel_end_row(parcel, key);
	free(captured);
}

static int compare_numbers(const void *left, const void *right)
{
	return order_of(((const struct packed_call *)left)->number,
			((const struct packed_call *)right)->number);
}

/* Marks the listed calls that are to be packed, and returns whether there are any. */
static bool choose(const struct trace *trace, const struct sources *sources,
		   struct slow_memory *memory, bool *is_wanted)
{
	struct packed_call *calls = allocate(trace->listed_count, sizeof *calls);
	bool wants_any = false;

	for (size_t at = 0; at < trace->listed_count; at++) {
		const struct listed_call *listed = &trace->listed_calls[at];

		calls[at] =
			(struct packed_call){ listed->number,
					      key_of(trace, source_of_call(sources, trace, listed),
						     listed) };

		const struct packed_call *known =
			memory->count ? bsearch(&calls[at], memory->calls, memory->count,
						sizeof *calls, compare_numbers)
				      : NULL;

		memory->seen += !known;
		is_wanted[at] = !known || known->key != calls[at].key || memory->is_doubted;
		wants_any |= is_wanted[at];
	}
	qsort(calls, trace->listed_count, sizeof *calls, compare_numbers);
	free(memory->calls);
	*memory = (struct slow_memory){ calls, trace->listed_count, memory->seen, false };
	return wants_any;
}

void slow_rows_pack(struct walker *walker, const struct sources *sources,
		    struct slow_memory *memory, void (*post)(void *context, struct parcel *parcel),
		    void *context)
{
	const struct trace *trace = walker->trace;
	bool *is_wanted = allocate(trace->listed_count, sizeof *is_wanted);
	struct read_error error;

	if (!choose(trace, sources, memory, is_wanted)) {
		free(is_wanted);
		return;
	}

	struct slow_calls *slow = slow_calls_listed(walker, is_wanted, &error);
	struct parcel *parcel = parcel_create(TABLE_SLOW_CALLS);

	if (!slow)
		fail_with_error(&error);
	/* The mildest go first, and so are the first that a full outbox drops. */
	for (size_t at = slow->count; at--;) {
		put_call(parcel, trace, source_of_call(sources, trace, slow->calls[at].listed),
			 &slow->calls[at]);
		if (parcel->body.size >= PARCEL_BYTES) {
			post(context, parcel);
			parcel = parcel_create(TABLE_SLOW_CALLS);
		}
	}
	post(context, parcel);
	slow_calls_free(slow);
	free(is_wanted);
}
