/* Threads are walked one after another, and their allocations and frees spooled with the node that
 * they happened in. The spooled lists of a process are then merged by time and played back. */
#include "cli/trace/heap.h"

#include "cli/core/memory.h"
#include "cli/core/scratch.h"
#include "cli/trace/file.h"
#include "cli/trace/filter.h"
#include "cli/trace/private.h"

#include <stdlib.h>

#define FREED UINT32_MAX

enum { CHANGES_IN_MEMORY = 1 << 18, MOST_BUFFERED = 1024 };

struct change {
	uint64_t ns;
	uint64_t address;
	uint64_t size;
	uint32_t node; /* or FREED */
	uint32_t unused;
};

/* One thread's changes: `next` to `end` are still in the spool. */
struct list {
	uint64_t next;
	uint64_t end;
	struct change *buffer;
	size_t at;
	size_t count;
};

struct spool {
	struct tree_builder builder;
	FILE *file;
	uint64_t count;
	bool is_selected;
};

/* What a node holds in the process in hand. Its share of the peak is settled only when it next
 * changes, so that a new peak costs no work for the others. */
struct holding {
	uint64_t bytes;
	uint64_t at_peak_bytes;
	uint64_t peak_number;
};

struct player {
	struct trace *trace;
	struct heap *heap;
	struct holding *holdings;
	uint64_t *function_bytes;
	uint32_t *touched; /* the nodes with a `peak_number` */
	size_t touched_count;
	struct change *live;
	size_t live_count;
	size_t live_capacity;
	struct index live_by_address;
	uint64_t bytes;
	uint64_t peak_bytes;
	uint64_t peak_number;
};

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	struct spool *spool = context;
	const bool is_kept = point->kind == POINT_ALLOC && spool->is_selected;

	if (point->kind != POINT_ALLOC && point->kind != POINT_FREE)
		return;

	const struct change change = { .ns = point->ns,
				       .address = point->address,
				       .size = point->value,
				       .node = is_kept ? tree_current(&spool->builder, depth)
						       : FREED };

	scratch_write(spool->file, &change, sizeof change);
	spool->count++;
}

static void spool_thread(struct spool *spool, struct trace *trace, size_t thread, struct list *list)
{
	struct trace_visitor visitor = { .context = spool, .point = on_point };

	list->next = spool->count;
	spool->is_selected = trace->threads[thread].selected;
	if (spool->is_selected) {
		/* The builder is the spool's first member. */
		visitor.enter = tree_enter;
		visitor.leave = tree_leave;
		trace_walk(trace, thread, &visitor);
	} else if (!trace->threads[thread].data->is_profile) {
		filter_walk(trace, thread, &visitor);
	}
	list->end = spool->count;
}

static size_t function_of(const struct player *player, uint32_t node)
{
	return node ? player->heap->tree.nodes[node].function : player->trace->function_count;
}

static struct holding *settle(struct player *player, uint32_t node)
{
	struct holding *holding = &player->holdings[node];

	if (!holding->peak_number)
		player->touched[player->touched_count++] = node;
	if (holding->peak_number != player->peak_number)
		holding->at_peak_bytes = holding->bytes;
	holding->peak_number = player->peak_number;
	return holding;
}

static bool play_free(struct player *player, uint64_t address)
{
	const uint32_t place = index_set(&player->live_by_address, address, 0);

	if (!place)
		return false;

	const struct change block = player->live[place - 1];

	player->live[place - 1] = player->live[--player->live_count];
	if (place <= player->live_count)
		index_set(&player->live_by_address, player->live[place - 1].address, place);
	settle(player, block.node)->bytes -= block.size;
	player->function_bytes[function_of(player, block.node)] -= block.size;
	player->bytes -= block.size;
	return true;
}

static void play_allocation(struct player *player, const struct change *block)
{
	const size_t function = function_of(player, block->node);
	uint64_t *function_peak = &player->heap->function_peaks[function];

	player->live = reserve(player->live, &player->live_capacity, player->live_count + 1,
			       sizeof *player->live);
	player->live[player->live_count++] = *block;
	index_set(&player->live_by_address, block->address, (uint32_t)player->live_count);
	player->heap->tree.heap[block->node].count++;
	player->heap->tree.heap[block->node].bytes += block->size;
	settle(player, block->node)->bytes += block->size;
	player->function_bytes[function] += block->size;
	*function_peak = greatest(*function_peak, player->function_bytes[function]);
	player->bytes += block->size;
	if (player->bytes > player->peak_bytes) {
		player->peak_bytes = player->bytes;
		player->peak_number++;
	}
}

static void end_process(struct player *player)
{
	struct heap_use *uses = player->heap->tree.heap;

	for (size_t at = 0; at < player->live_count; at++) {
		uses[player->live[at].node].live_count++;
		uses[player->live[at].node].live_bytes += player->live[at].size;
	}
	for (size_t at = 0; at < player->touched_count; at++) {
		const uint32_t node = player->touched[at];

		uses[node].at_peak_bytes += settle(player, node)->at_peak_bytes;
		player->holdings[node] = (struct holding){ 0 };
		player->function_bytes[function_of(player, node)] = 0;
	}
	player->heap->peak_bytes = greatest(player->heap->peak_bytes, player->peak_bytes);
	player->touched_count = player->live_count = 0;
	player->bytes = player->peak_bytes = 0;
	index_free(&player->live_by_address);
}

/* Returns false if the list is at its end. */
static bool fill(struct list *list, FILE *spool, size_t buffered)
{
	if (list->at < list->count)
		return true;
	list->at = 0;
	list->count = least(list->end - list->next, buffered);
	if (!list->count) {
		free(list->buffer);
		return false;
	}
	if (!list->buffer)
		list->buffer = allocate(list->count, sizeof *list->buffer);
	file_read(&(struct file_data){ .descriptor = fileno(spool) },
		  list->next * sizeof *list->buffer, list->buffer,
		  list->count * sizeof *list->buffer);
	list->next += list->count;
	return true;
}

/* Restores the order of a binary heap of lists, whose first has the earliest change. */
static void sift_down(struct list *lists, size_t count, size_t at)
{
	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		const struct list *left = &lists[child];
		const struct list parent = lists[at];

		child += child + 1 < count &&
			 left[1].buffer[left[1].at].ns < left->buffer[left->at].ns;
		if (parent.buffer[parent.at].ns <= lists[child].buffer[lists[child].at].ns)
			break;
		lists[at] = lists[child];
		lists[child] = parent;
	}
}

static void play_process(struct player *player, FILE *spool, struct list *lists,
			 size_t thread_count, size_t process, const struct heap_watcher *watcher)
{
	const size_t buffered = least(CHANGES_IN_MEMORY / thread_count + 1, MOST_BUFFERED);
	size_t count = 0;

	for (size_t at = 0; at < thread_count; at++)
		if (fill(&lists[at], spool, buffered))
			lists[count++] = lists[at];
	for (size_t at = count / 2; at--;)
		sift_down(lists, count, at);
	while (count) {
		const struct change *change = &lists->buffer[lists->at++];
		/* An allocation at a live address shows that the free was not recorded. */
		const bool was_live = play_free(player, change->address);

		if (change->node != FREED)
			play_allocation(player, change);
		if (watcher && (was_live || change->node != FREED))
			watcher->changed(watcher->context, process, change->ns, player->bytes);
		if (!fill(lists, spool, buffered))
			*lists = lists[--count];
		sift_down(lists, count, 0);
	}
	end_process(player);
}

/* The index after the last thread of the process that thread `first` belongs to. */
static size_t process_end(const struct trace *trace, size_t first, bool *any_selected)
{
	size_t end = first;

	*any_selected = false;
	for (; end < trace->thread_count &&
	       trace->threads[end].process == trace->threads[first].process;
	     end++)
		*any_selected |= trace->threads[end].selected;
	return end;
}

void heap_use_add(struct heap_use *sum, const struct heap_use *part)
{
	sum->count += part->count;
	sum->bytes += part->bytes;
	sum->at_peak_bytes += part->at_peak_bytes;
	sum->live_count += part->live_count;
	sum->live_bytes += part->live_bytes;
}

static void play_all(struct trace *trace, struct heap *heap, FILE *spool, struct list *lists,
		     const struct heap_watcher *watcher)
{
	struct player player = {
		.trace = trace,
		.heap = heap,
		.holdings = allocate(heap->tree.count, sizeof *player.holdings),
		.touched = allocate(heap->tree.count, sizeof *player.touched),
		.function_bytes =
			allocate(trace->function_count + 1, sizeof *player.function_bytes),
		.peak_number = 1,
	};
	bool any_selected;

	for (size_t first = 0, end; first < trace->thread_count; first = end) {
		end = process_end(trace, first, &any_selected);
		play_process(&player, spool, lists + first, end - first,
			     trace->threads[first].process, watcher);
	}
	free(player.holdings);
	free(player.touched);
	free(player.function_bytes);
	free(player.live);
}

struct heap heap_build(struct trace *trace, const struct heap_watcher *watcher)
{
	struct spool spool = { .file = scratch_open() };
	struct list *lists = allocate(trace->thread_count, sizeof *lists);
	bool any_selected;

	for (size_t thread = 0; thread < trace->thread_count;)
		for (const size_t end = process_end(trace, thread, &any_selected); thread < end;
		     thread++)
			if (any_selected)
				spool_thread(&spool, trace, thread, &lists[thread]);
	scratch_flush(spool.file);

	struct heap heap = { .tree = tree_finish(&spool.builder),
			     .function_peaks =
				     allocate(trace->function_count + 1, sizeof(uint64_t)) };

	heap.tree.heap = allocate(heap.tree.count, sizeof *heap.tree.heap);
	play_all(trace, &heap, spool.file, lists, watcher);
	for (size_t node = 0; node < heap.tree.count; node++)
		heap_use_add(&heap.total, &heap.tree.heap[node]);
	fclose(spool.file);
	free(lists);
	return heap;
}

void heap_free(struct heap *heap)
{
	tree_free(&heap->tree);
	free(heap->function_peaks);
	*heap = (struct heap){ 0 };
}
