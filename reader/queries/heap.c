/* Threads are walked one after another, and their allocations and frees spooled with the node that
 * they happened in. The spooled lists of a process are then merged by time and replayed. */
#include "reader/queries/heap.h"

#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/base/scratch.h"
#include "reader/calls/filter.h"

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
	struct tree_builder builder; /* first, so that tree_enter() can share the spool's visitor */
	struct scratch *file;
	uint64_t count;
	bool is_selected;
	uint64_t window_end_ns; /* 0 if nothing is wanted from after it */
	bool is_past_window;
};

/* What a node holds in the current process. Its share of the peak is settled only when it next
 * changes, so that a new peak costs no work for the others. */
struct holding {
	uint64_t bytes;
	uint64_t at_peak_bytes;
	uint64_t peak_number;
};

struct replay {
	struct pool *pool;
	const struct trace *trace;
	struct heap *heap;
	struct holding *holdings;
	uint64_t *function_bytes;
	uint32_t *touched; /* the nodes with a `peak_number` */
	size_t touched_count;
	struct change *live;
	size_t live_count;
	size_t live_capacity;
	struct hash_map live_by_address;
	uint64_t bytes;
	uint64_t peak_bytes;
	uint64_t peak_number;
};

static void on_point(void *context, const struct trace_point *point, size_t depth)
{
	struct spool *spool = context;
	const bool is_kept = point->kind == POINT_ALLOC && spool->is_selected;

	if (spool->is_selected)
		tree_point(&spool->builder, point, depth);
	if (point->kind != POINT_ALLOC && point->kind != POINT_FREE)
		return;

	const struct change change = { .ns = point->clock_ns,
				       .address = point->address,
				       .size = point->value,
				       .node = is_kept ? tree_current(&spool->builder, depth)
						       : FREED };

	scratch_write(spool->file, &change, sizeof change);
	spool->count++;
}

static void on_any_point(void *context, const struct trace_point *point, size_t depth)
{
	struct spool *spool = context;

	spool->is_past_window |= point->ns > spool->window_end_ns;
	if (spool->is_past_window)
		on_point(spool, point, depth);
}

/* After the window nothing counts as allocated, but what it did allocate may yet be freed. */
static void spool_later_frees(struct spool *spool, struct walker *walker, size_t thread)
{
	spool->is_selected = spool->is_past_window = false;
	builder_walk(walker, &(struct walk_plan){ thread, ALL_BLOCKS, ALL_BLOCKS, false, NULL },
		     &(struct trace_visitor){ .context = spool, .point = on_any_point });
}

static void spool_thread(struct spool *spool, struct walker *walker, size_t thread,
			 struct list *list)
{
	struct trace_visitor visitor = { .context = spool, .point = on_point };

	list->next = spool->count;
	spool->is_selected = walker_selects(walker, thread);
	if (spool->is_selected) {
		visitor.enter = tree_enter;
		visitor.leave = tree_leave;
		walk_thread(walker, thread, &visitor);
	} else if (!walker->trace->threads[thread].stream->is_profile) {
		filter_walk(walker,
			    (struct walk_plan){ thread, ALL_BLOCKS, ALL_BLOCKS, false, NULL },
			    &visitor);
	}
	if (spool->window_end_ns && !walker->trace->threads[thread].stream->is_profile)
		spool_later_frees(spool, walker, thread);
	list->end = spool->count;
}

static size_t function_of(const struct replay *replay, uint32_t node)
{
	return node ? replay->heap->tree.nodes[node].function : replay->trace->function_count;
}

static struct holding *settle(struct replay *replay, uint32_t node)
{
	struct holding *holding = &replay->holdings[node];

	if (!holding->peak_number)
		replay->touched[replay->touched_count++] = node;
	if (holding->peak_number != replay->peak_number)
		holding->at_peak_bytes = holding->bytes;
	holding->peak_number = replay->peak_number;
	return holding;
}

static bool replay_free(struct replay *replay, uint64_t address)
{
	const uint32_t place = hash_map_set(replay->pool, &replay->live_by_address, address, 0);

	if (!place)
		return false;

	const struct change block = replay->live[place - 1];

	replay->live[place - 1] = replay->live[--replay->live_count];
	if (place <= replay->live_count)
		hash_map_set(replay->pool, &replay->live_by_address,
			     replay->live[place - 1].address, place);
	settle(replay, block.node)->bytes -= block.size;
	replay->function_bytes[function_of(replay, block.node)] -= block.size;
	replay->bytes -= block.size;
	return true;
}

static void replay_allocation(struct replay *replay, const struct change *block)
{
	const size_t function = function_of(replay, block->node);
	uint64_t *function_peak = &replay->heap->function_peaks[function];

	replay->live = pool_reserve(replay->pool, replay->live, &replay->live_capacity,
				    replay->live_count + 1, sizeof *replay->live);
	replay->live[replay->live_count++] = *block;
	hash_map_set(replay->pool, &replay->live_by_address, block->address,
		     (uint32_t)replay->live_count);
	replay->heap->tree.heap[block->node].count++;
	replay->heap->tree.heap[block->node].bytes += block->size;
	settle(replay, block->node)->bytes += block->size;
	replay->function_bytes[function] += block->size;
	*function_peak = greatest(*function_peak, replay->function_bytes[function]);
	replay->bytes += block->size;
	if (replay->bytes > replay->peak_bytes) {
		replay->peak_bytes = replay->bytes;
		replay->peak_number++;
	}
}

static void end_process(struct replay *replay)
{
	struct heap_use *uses = replay->heap->tree.heap;

	for (size_t at = 0; at < replay->live_count; at++) {
		uses[replay->live[at].node].live_count++;
		uses[replay->live[at].node].live_bytes += replay->live[at].size;
	}
	for (size_t at = 0; at < replay->touched_count; at++) {
		const uint32_t node = replay->touched[at];

		uses[node].at_peak_bytes += settle(replay, node)->at_peak_bytes;
		replay->holdings[node] = (struct holding){ 0 };
		replay->function_bytes[function_of(replay, node)] = 0;
	}
	replay->heap->peak_bytes = greatest(replay->heap->peak_bytes, replay->peak_bytes);
	replay->touched_count = replay->live_count = 0;
	replay->bytes = replay->peak_bytes = 0;
	hash_map_free(&replay->live_by_address);
}

/* Returns false if the list is at its end. */
static bool fill(struct list *list, const struct scratch *spool, size_t buffered)
{
	if (list->at < list->count)
		return true;
	list->at = 0;
	list->count = least(list->end - list->next, buffered);
	if (!list->count) {
		pool_free(list->buffer);
		return false;
	}
	if (!list->buffer)
		list->buffer = pool_allocate(spool->pool, list->count, sizeof *list->buffer);
	read_at(fileno(spool->stream), list->next * sizeof *list->buffer, list->buffer,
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

static void replay_process(struct replay *replay, const struct scratch *spool, struct list *lists,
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
		const bool was_live = replay_free(replay, change->address);

		if (change->node != FREED)
			replay_allocation(replay, change);
		if (watcher && (was_live || change->node != FREED))
			watcher->changed(watcher->context, process, change->ns, replay->bytes);
		if (!fill(lists, spool, buffered))
			*lists = lists[--count];
		sift_down(lists, count, 0);
	}
	end_process(replay);
}

/* The index after the last thread of the process that thread `first` belongs to. */
static size_t process_end(const struct walker *walker, size_t first, bool *any_selected)
{
	const struct trace *trace = walker->trace;
	size_t end = first + 1;

	*any_selected = walker_selects(walker, first);
	for (; end < trace->thread_count &&
	       trace->threads[end].process == trace->threads[first].process;
	     end++)
		*any_selected |= walker_selects(walker, end);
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

static void replay_all(struct walker *walker, struct heap *heap, const struct scratch *spool,
		       struct list *lists, const struct heap_watcher *watcher)
{
	const struct trace *trace = walker->trace;
	struct pool *pool = &walker->pool;
	struct replay replay = {
		.pool = pool,
		.trace = trace,
		.heap = heap,
		.holdings = pool_allocate(pool, heap->tree.count, sizeof *replay.holdings),
		.touched = pool_allocate(pool, heap->tree.count, sizeof *replay.touched),
		.function_bytes = pool_allocate(pool, trace->function_count + 1,
						sizeof *replay.function_bytes),
		.peak_number = 1,
	};
	bool any_selected;

	for (size_t first = 0, end; first < trace->thread_count; first = end) {
		end = process_end(walker, first, &any_selected);
		replay_process(&replay, spool, lists + first, end - first,
			       trace->threads[first].process, watcher);
	}
	pool_free(replay.holdings);
	pool_free(replay.touched);
	pool_free(replay.function_bytes);
	pool_free(replay.live);
}

static void *heap_task(struct walker *walker, const void *watcher)
{
	const struct trace *trace = walker->trace;
	struct pool *pool = &walker->pool;
	struct heap *heap = pool_allocate(pool, 1, sizeof *heap);
	struct spool spool = { .builder.pool = pool,
			       .file = scratch_open(pool),
			       .window_end_ns = watcher ? 0 : walker->selection.to_ns };
	struct list *lists = pool_allocate(pool, trace->thread_count, sizeof *lists);
	bool any_selected;

	for (size_t thread = 0; thread < trace->thread_count;)
		for (const size_t end = process_end(walker, thread, &any_selected); thread < end;
		     thread++)
			if (any_selected) {
				spool_thread(&spool, walker, thread, &lists[thread]);
				heap->may_lack_frees |=
					thread_file(trace, thread)->lost_records ||
					stream_lacks_blocks(trace->threads[thread].stream);
			}
	scratch_flush(spool.file);
	heap->tree = tree_finish(&spool.builder);
	heap->tree.heap = pool_allocate(pool, heap->tree.count, sizeof *heap->tree.heap);
	heap->function_peaks = pool_allocate(pool, trace->function_count + 1, sizeof(uint64_t));
	replay_all(walker, heap, spool.file, lists, watcher);
	for (size_t node = 0; node < heap->tree.count; node++)
		heap_use_add(&heap->total, &heap->tree.heap[node]);
	pool_free(spool.file);
	pool_free(lists);
	return heap;
}

struct heap *heap_build(struct walker *walker, const struct heap_watcher *watcher,
			struct read_error *error)
{
	return walker_run(walker, heap_task, watcher, error);
}

void heap_free(struct heap *heap)
{
	pool_free_group(heap);
}
