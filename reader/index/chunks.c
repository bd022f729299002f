#include "reader/index/chunks.h"

#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/index/functions.h"
#include "reader/index/ids.h"
#include "reader/index/stream.h"

#include <stdlib.h>
#include <string.h>

static const char *const NO_ARGUMENTS[] = { NULL };

static uint32_t find_process(struct scan *scan, uint32_t number)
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

static struct trace_process *process_of(struct scan *scan, uint32_t number)
{
	const uint32_t process = find_process(scan, number);

	return &scan->loader->trace->processes[process];
}

static char *join_for_shell(struct pool *pool, const char **words, size_t count, size_t bytes)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";
	char *command = pool_allocate(pool, bytes + 1, sizeof "'\\''");
	char *out = command;

	for (size_t at = 0; at < count; at++) {
		const char *quote = *words[at] && !words[at][strspn(words[at], plain)] ? "" : "'";

		out = stpcpy(stpcpy(out, at ? " " : ""), quote);
		for (const char *c = words[at]; *c; c++) {
			if (*c == '\'')
				out = stpcpy(out, "'\\'");
			*out++ = *c;
		}
		out = stpcpy(out, quote);
	}
	return command;
}

static bool take_process(struct scan *scan, const union chunk_head *head, const char *payload,
			 size_t size)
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
	process->ids->forked_from = parent;
	process->ids->inherited_ids = head->process.inherited_ids;
	if (count < 2)
		return true;
	process->host = words[0];
	process->options = words[1];
	process->arguments = words + 2;
	process->argument_count = count - 2;
	process->command = join_for_shell(scan->loader->pool, words + 2, count - 2, size);
	process->name = count > 2 ? base_name(words[2]) : "";
	return true;
}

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
	if (head->note.kind == LUGE_NOTE_WARNING && size)
		loader_warn(scan->loader, "%s", payload);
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
			(struct trace_thread){ .process = find_process(scan, chunk->process),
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
	stream->alive_ticks = greatest(stream->alive_ticks, info->alive_ticks);
	stream->blocks = pool_reserve(scan->loader->pool, stream->blocks, &stream->block_capacity,
				      stream->block_count + 1, sizeof *stream->blocks);
	stream->blocks[stream->block_count++] = block;
	return stream;
}

static bool take_events(struct scan *scan, const struct luge_events_chunk *events, uint64_t offset)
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
				  .time_high = (uint32_t)(events->chunk.time.ticks >> 32),
				  .id_bits = (uint8_t)events->id_bits,
				  .is_live = events->live,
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

	if (!profile->first_node)
		stream->current_node = profile->current;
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

	read_at(scan->file->descriptor, offset + fixed, payload, size);

	const bool is_sound = take(scan, head, payload, size);

	pool_free(payload);
	return is_sound;
}

bool chunk_take(struct scan *scan, const union chunk_head *head, uint64_t offset)
{
	if (head->chunk.size < sizeof head->chunk)
		return false;
	if (head->chunk.time.ticks > scan->latest.ticks)
		scan->latest = head->chunk.time;
	switch (head->chunk.type) {
	case LUGE_CHUNK_PROCESS:
		return take_whole(scan, head, offset, sizeof head->process, take_process);
	case LUGE_CHUNK_MODULE:
		return take_whole(scan, head, offset, sizeof head->module, take_module);
	case LUGE_CHUNK_SWITCH:
		return take_whole(scan, head, offset, sizeof head->switched, take_switch);
	case LUGE_CHUNK_NOTE:
		return take_whole(scan, head, offset, sizeof head->note, take_note);
	case LUGE_CHUNK_EVENTS:
		return take_events(scan, &head->events, offset);
	case LUGE_CHUNK_PROFILE:
		return take_profile(scan, &head->profile, offset);
	case LUGE_CHUNK_FRAGMENT:
		return fragments_add(scan->loader->pool, &scan->fragments, &head->fragment,
				     scan->file->descriptor, offset);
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
			   take_process(scan, &head, bytes + sizeof head.process,
					size - sizeof head.process);
	else if (head.chunk.type == LUGE_CHUNK_MODULE)
		is_sound = size >= sizeof head.module &&
			   take_module(scan, &head, bytes + sizeof head.module,
				       size - sizeof head.module);
	scan->damaged += is_sound ? 0 : size;
}

static int compare_processes(const void *left, const void *right)
{
	return order_of(((const struct trace_process *)left)->ids->number,
			((const struct trace_process *)right)->ids->number);
}

/* Segments are used again one by one, so a process can outlive its process chunk in part. Unlists
 * such leftovers, whose ids may still serve a child, and puts the rest in the order of their start.
 */
static void drop_leftovers(struct scan *scan)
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

static int compare_threads(const void *left, const void *right)
{
	const struct trace_thread *a = left;
	const struct trace_thread *b = right;

	return a->process != b->process ? order_of(a->process, b->process)
					: order_of(a->stream->number, b->stream->number);
}

static int compare_switches(const void *left, const void *right)
{
	const struct function_switch *a = left;
	const struct function_switch *b = right;

	return a->id != b->id ? order_of(a->id, b->id) : order_of(a->ticks, b->ticks);
}

/* Sorts and times the switches of the file's processes, and marks the throttled functions. */
static void finish_switches(const struct scan *scan)
{
	const struct trace *trace = scan->loader->trace;
	struct id_map map = { 0 };

	for (size_t process = scan->first_process; process < trace->process_count; process++) {
		const struct process_ids *ids = trace->processes[process].ids;

		if (!ids->switch_count)
			continue;
		qsort(ids->switches, ids->switch_count, sizeof *ids->switches, compare_switches);
		id_map_fill(scan->loader->pool, &map, trace, ids);
		for (size_t at = 0; at < ids->switch_count; at++) {
			struct function_switch *change = &ids->switches[at];

			change->ns = clock_instant(&scan->file->clock, change->ticks);
			if (change->state == LUGE_SWITCH_THROTTLED)
				trace->functions[id_function(&map, change->id)].throttled = true;
		}
	}
	pool_free(map.functions);
}

void chunks_finish(struct scan *scan)
{
	struct trace *trace = scan->loader->trace;

	fragments_join(scan->loader->pool, &scan->fragments, take_joined, scan);
	if (scan->is_segmented)
		drop_leftovers(scan);
	for (size_t at = scan->first_thread; at < trace->thread_count; at++) {
		struct trace_thread *thread = &trace->threads[at];

		stream_order_blocks(thread->stream);
		trace->is_profile |= thread->stream->is_profile;
		if (!trace->processes[thread->process].pid)
			trace->processes[thread->process].pid = thread->pid;
	}
	if (trace->thread_count > scan->first_thread)
		qsort(trace->threads + scan->first_thread, trace->thread_count - scan->first_thread,
		      sizeof *trace->threads, compare_threads);
	finish_switches(scan);
	hash_map_free(&scan->processes);
	hash_map_free(&scan->threads);
}
