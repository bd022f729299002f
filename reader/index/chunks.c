#include "reader/index/chunks.h"

#include "common/pack/unpack.h"
#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/index/clocks.h"
#include "reader/index/functions.h"
#include "reader/index/ids.h"
#include "reader/index/processes.h"
#include "reader/index/slow_list.h"
#include "reader/index/stream.h"
#include "reader/index/torn.h"

#include <stdlib.h>
#include <string.h>

static bool take_module(struct scan *scan, const union chunk_head *head, const char *payload,
			size_t size)
{
	const struct luge_module_chunk *module = &head->module;
	/* Every id before these has a row too, unless part of the file is missing. */
	const uint64_t most_ids = least(scan->file->size + (1U << 20), 1U << LUGE_MAX_ID_BITS);

	if (module->count > size / sizeof(struct luge_function_row) ||
	    (uint64_t)module->first_id + module->count > most_ids ||
	    module->build_id_size > sizeof module->build_id)
		return false;

	struct process_ids *process = process_of(scan, head->chunk.process)->ids;

	process->ranges =
		pool_reserve(scan->loader->pool, process->ranges, &process->range_capacity,
			     process->range_count + 1, sizeof *process->ranges);
	process->ranges[process->range_count++] =
		(struct id_range){ module->first_id, module_add(scan->loader, scan->file_index,
								module, payload, size) };
	return true;
}

static bool take_switch(struct scan *scan, const union chunk_head *head, const char *payload,
			size_t size)
{
	struct process_ids *process = process_of(scan, head->chunk.process)->ids;

	if (head->switched.count > size / sizeof(uint32_t))
		return false;
	process->switches = pool_reserve(
		scan->loader->pool, process->switches, &process->switch_capacity,
		process->switch_count + head->switched.count, sizeof *process->switches);
	for (size_t at = 0; at < head->switched.count; at++) {
		struct function_switch *added = &process->switches[process->switch_count++];

		memcpy(&added->id, payload + at * sizeof added->id, sizeof added->id);
		added->ticks = head->chunk.time.ticks;
		added->state = head->switched.state;
	}
	return true;
}

static bool take_note(struct scan *scan, const union chunk_head *head, const char *payload,
		      size_t size)
{
	if (head->note.unless_known == LUGE_CHUNK_PACKED)
		return true;
	if (head->note.kind == LUGE_NOTE_WARNING && size)
		loader_warn(scan->loader, "%s", payload);
	if (head->note.kind == LUGE_NOTE_ENDED && process_find(scan, head->chunk.process))
		process_of(scan, head->chunk.process)->ids->has_ended = true;
	return true;
}

static bool take_directory(struct scan *scan, const struct luge_directory_chunk *directory)
{
	struct luge_directory_chunk *sum = &scan->directory;

	if (directory->chunk.size < sizeof *directory)
		return false;
	sum->displaced += directory->displaced;
	sum->evicted += directory->evicted;
	sum->dropped_ended += directory->dropped_ended;
	sum->dropped_died += directory->dropped_died;
	sum->dropped_switches += directory->dropped_switches;
	sum->triggers_matched |= directory->triggers_matched;
	sum->triggers_seen |= directory->triggers_seen;
	return true;
}

static struct stream *add_block(struct scan *scan, const struct luge_chunk *chunk,
				const struct luge_stream_info *info, struct block block)
{
	struct trace *trace = scan->loader->trace;
	const bool is_profile = chunk->type == LUGE_CHUNK_PROFILE;
	const uint64_t key = (uint64_t)is_profile << 32 | info->stream;

	if (!hash_map_get(&scan->threads, key)) {
		trace->threads = pool_reserve(scan->loader->pool, trace->threads,
					      &scan->loader->thread_capacity,
					      trace->thread_count + 1, sizeof *trace->threads);
		trace->threads[trace->thread_count++] =
			(struct trace_thread){ .process = process_index(scan, chunk->process),
					       .stream = pool_allocate(scan->loader->pool, 1,
								       sizeof(struct stream)) };
		hash_map_set(scan->loader->pool, &scan->threads, key,
			     (uint32_t)trace->thread_count);
	}

	struct trace_thread *thread = &trace->threads[hash_map_get(&scan->threads, key) - 1];
	struct stream *stream = thread->stream;
	/* A thread can be renamed, so its latest block names it; of a profile, the first part. */
	const uint64_t rank = is_profile ? !block.first_node : block.sequence << 1 | block.is_live;

	if (rank >= stream->name_rank) {
		stream->name_rank = rank;
		thread->pid = info->pid;
		thread->tid = info->tid;
		if (info->name[0])
			memcpy(thread->name, info->name, sizeof info->name);
	}
	stream->number = info->stream;
	stream->is_profile = is_profile;
	if (info->alive_ticks > stream->alive_ticks) {
		stream->alive_ticks = info->alive_ticks;
		stream->blocked_share = info->blocked_share;
		stream->preempted_share = info->preempted_share;
	}
	stream->blocks = pool_reserve(scan->loader->pool, stream->blocks, &stream->block_capacity,
				      stream->block_count + 1, sizeof *stream->blocks);
	block.is_in_copy = scan->is_in_copy;
	stream->blocks[stream->block_count++] = block;
	return stream;
}

static bool take_events(struct scan *scan, const struct luge_events_chunk *events, uint64_t offset,
			const struct luge_segment_chunk *segment)
{
	if (events->chunk.size < sizeof *events ||
	    (events->sequence && events->id_bits > LUGE_MAX_ID_BITS))
		return false;
	if (events->sequence)
		add_block(scan, &events->chunk, &events->thread,
			  (struct block){
				  .offset = offset + sizeof *events,
				  .size = (events->chunk.size - (uint32_t)sizeof *events) & ~3U,
				  .sequence = events->sequence,
				  .begun_ticks = events->chunk.time.ticks,
				  .left_ticks = segment ? segment->last_ticks : 0,
				  .id_bits = (uint8_t)events->id_bits,
				  .is_live = events->live,
				  .is_open = segment && segment->holds == LUGE_SEGMENT_LIVE &&
					     !segment->last_ticks,
			  });
	return true;
}

static bool take_packed(struct scan *scan, const struct luge_packed_chunk *packed, uint64_t offset)
{
	const struct luge_events_chunk *events = &packed->block;

	if (!events->sequence)
		return false;
	add_block(scan, &events->chunk, &events->thread,
		  (struct block){
			  .offset = offset,
			  .size = packed->words * (uint32_t)sizeof(uint32_t),
			  .sequence = events->sequence,
			  .begun_ticks = events->chunk.time.ticks,
			  .packed_size = events->chunk.size,
			  .events = (uint16_t)packed->events,
			  .outline_words = (uint16_t)packed->outline_words,
			  .id_bits = (uint8_t)events->id_bits,
		  });
	return true;
}

static bool take_profile(struct scan *scan, const struct luge_profile_chunk *profile,
			 uint64_t offset)
{
	const size_t node_size = sizeof(struct luge_profile_node);

	if (profile->chunk.size < sizeof *profile)
		return false;

	const uint64_t count =
		least(profile->count, (profile->chunk.size - sizeof *profile) / node_size);
	struct stream *stream = add_block(scan, &profile->chunk, &profile->thread,
					  (struct block){ .offset = offset + sizeof *profile,
							  .size = (uint32_t)(count * node_size),
							  .first_node = profile->first_node });

	if (!profile->first_node) {
		stream->current_node = profile->current;
		stream->late_ticks = profile->late_ticks;
		stream->longest_late_us = profile->longest_late_us;
		stream->unplaced_ticks = profile->unplaced_ticks;
		stream->estimated_ticks = profile->estimated_ticks;
	}
	return count == profile->count;
}

/* Reads what follows the chunk's fixed part, and gives it to `take` with a NUL after it. */
static bool take_whole(struct scan *scan, const union chunk_head *head, uint64_t offset,
		       size_t fixed,
		       bool (*take)(struct scan *, const union chunk_head *, const char *, size_t))
{
	if (head->chunk.size < fixed)
		return false;

	const size_t size = head->chunk.size - fixed;
	char *payload = pool_allocate(scan->loader->pool, size + 1, 1);

	read_at(scan_descriptor(scan), offset + fixed, payload, size);

	const bool is_sound = take(scan, head, payload, size);

	pool_free(payload);
	return is_sound;
}

bool chunk_take(struct scan *scan, const union chunk_head *head, uint64_t offset,
		const struct luge_segment_chunk *segment)
{
	if (head->chunk.size < sizeof head->chunk ||
	    (head->chunk.type == LUGE_CHUNK_PACKED && !luge_packed_head_is_sound(&head->packed)))
		return false;
	clocks_take(scan, head);
	switch (head->chunk.type) {
	case LUGE_CHUNK_PROCESS:
		return take_whole(scan, head, offset, sizeof head->process, process_take);
	case LUGE_CHUNK_MODULE:
		return take_whole(scan, head, offset, sizeof head->module, take_module);
	case LUGE_CHUNK_SWITCH:
		return take_whole(scan, head, offset, sizeof head->switched, take_switch);
	case LUGE_CHUNK_NOTE:
		return take_whole(scan, head, offset, sizeof head->note, take_note);
	case LUGE_CHUNK_EVENTS:
		return take_events(scan, &head->events, offset, segment);
	case LUGE_CHUNK_PACKED:
		return take_packed(scan, &head->packed, offset);
	case LUGE_CHUNK_PROFILE:
		return take_profile(scan, &head->profile, offset);
	case LUGE_CHUNK_RUN:
		scan->is_unfinished = head->run.begun > head->run.ended;
		scan->file->ticker_ns = head->run.ticker_ns;
		return true;
	case LUGE_CHUNK_DIRECTORY:
		return take_directory(scan, &head->directory);
	case LUGE_CHUNK_TABLE:
		return !table_has_slow_calls(&head->table) ||
		       take_whole(scan, head, offset, sizeof head->table, slow_list_take);
	case LUGE_CHUNK_FRAGMENT:
		return fragments_add(scan->loader->pool, &scan->fragments, &head->fragment,
				     scan_descriptor(scan), offset);
	default:
		return true;
	}
}

static void take_joined(void *context, const char *bytes, size_t size)
{
	struct scan *scan = context;
	union chunk_head head = { 0 };
	bool is_sound = true;

	memcpy(&head, bytes, least(size, sizeof head));
	if (head.chunk.type == LUGE_CHUNK_PROCESS)
		is_sound = size >= sizeof head.process &&
			   process_take(scan, &head, bytes + sizeof head.process,
					size - sizeof head.process);
	else if (head.chunk.type == LUGE_CHUNK_MODULE)
		is_sound = size >= sizeof head.module &&
			   take_module(scan, &head, bytes + sizeof head.module,
				       size - sizeof head.module);
	scan->damaged += is_sound ? 0 : size;
}

static int compare_threads(const void *left, const void *right)
{
	const struct trace_thread *a = left;
	const struct trace_thread *b = right;

	return a->process != b->process ? order_of(a->process, b->process)
					: order_of(a->stream->number, b->stream->number);
}

void chunks_finish(struct scan *scan, const struct luge_file_header *header)
{
	struct trace *trace = scan->loader->trace;

	fragments_join(scan->loader->pool, &scan->fragments, take_joined, scan);
	if (scan->is_segmented)
		processes_drop_leftovers(scan);
	clocks_finish(scan, header);
	for (size_t at = scan->first_thread; at < trace->thread_count; at++)
		scan->has_vfork_child |=
			trace->threads[at].pid != trace->processes[trace->threads[at].process].pid;
	for (size_t at = scan->first_thread; at < trace->thread_count; at++) {
		struct trace_thread *thread = &trace->threads[at];

		torn_blocks_mark(scan, thread->stream);
		stream_order_blocks(thread->stream);
		trace->is_profile |= thread->stream->is_profile;
		if (!trace->processes[thread->process].pid)
			trace->processes[thread->process].pid = thread->pid;
	}
	if (trace->thread_count > scan->first_thread)
		qsort(trace->threads + scan->first_thread, trace->thread_count - scan->first_thread,
		      sizeof *trace->threads, compare_threads);
	processes_finish(scan);
	slow_list_finish(scan);
	hash_map_free(&scan->processes);
	hash_map_free(&scan->threads);
}

void chunks_forget(struct scan *scan)
{
	struct trace *trace = scan->loader->trace;

	while (trace->thread_count > scan->first_thread)
		pool_free(trace->threads[--trace->thread_count].stream->blocks);
	trace->process_count = scan->first_process;
	hash_map_free(&scan->processes);
	hash_map_free(&scan->threads);
	scan->fragments.count = 0;
	scan->slow_count = 0;
	scan->directory = (struct luge_directory_chunk){ 0 };
	scan->reading_count = 0;
}
