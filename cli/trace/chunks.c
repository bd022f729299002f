#include "cli/trace/chunks.h"

#include "cli/core/memory.h"
#include "cli/trace/file.h"
#include "cli/trace/functions.h"

#include <stdlib.h>
#include <string.h>

static const char *const NO_ARGUMENTS[] = { NULL };

static uint32_t find_process(struct scan *scan, uint32_t number)
{
	struct trace *trace = scan->trace;
	const uint32_t known = index_get(&scan->processes, number);

	if (known)
		return known - 1;
	trace->processes = reserve(trace->processes, &trace->data->process_capacity,
				   trace->process_count + 1, sizeof *trace->processes);
	trace->processes[trace->process_count++] = (struct trace_process){
		.file = scan->index,
		.name = "",
		.command = "",
		.arguments = (const char **)NO_ARGUMENTS,
		.host = "",
		.options = "",
		.data = allocate(1, sizeof(struct process_data)),
	};
	index_set(&scan->processes, number, (uint32_t)trace->process_count);
	return (uint32_t)trace->process_count - 1;
}

static struct trace_process *process_of(struct scan *scan, const struct luge_chunk *chunk)
{
	const uint32_t process = find_process(scan, chunk->process);

	return &scan->trace->processes[process];
}

static char *join_for_shell(const char **words, size_t count, size_t bytes)
{
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789%+,-./:=@_";
	char *command = allocate(bytes + 1, sizeof "'\\''");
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
	struct trace *trace = scan->trace;
	const uint32_t parent =
		head->process.forked_from ? find_process(scan, head->process.forked_from) + 1 : 0;
	struct trace_process *process = process_of(scan, &head->chunk);
	char *texts = trace_own(trace, memcpy(allocate(size + 1, 1), payload, size));
	const char **words = NULL;
	size_t count = 0;
	size_t capacity = 0;

	for (size_t at = 0; at < size; at += strlen(texts + at) + 1) {
		words = (const char **)reserve((void *)words, &capacity, count + 2, sizeof *words);
		words[count++] = texts + at;
	}
	trace_own(trace, (void *)words);
	process->pid = head->process.pid;
	process->parent_pid = head->process.parent_pid;
	process->data->forked_from = parent;
	process->data->inherited_ids = head->process.inherited_ids;
	if (count < 2)
		return true;
	process->host = words[0];
	process->options = words[1];
	process->arguments = words + 2;
	process->argument_count = count - 2;
	process->command = trace_own(trace, join_for_shell(words + 2, count - 2, size));
	process->name = count > 2 ? last_part(words[2]) : "";
	return true;
}

static bool take_module(struct scan *scan, const union chunk_head *head, const char *payload,
			size_t size)
{
	const struct luge_module_chunk *module = &head->module;
	/* Every id before these has a row too, unless part of the file is missing. */
	const uint64_t most_ids =
		least(scan->trace->files[scan->index].size + (1U << 20), 1U << LUGE_MAX_ID_BITS);

	if (module->count > size / sizeof(struct luge_function_row) ||
	    (uint64_t)module->first_id + module->count > most_ids ||
	    module->build_id_size > sizeof module->build_id)
		return false;

	struct process_data *process = process_of(scan, &head->chunk)->data;

	process->ranges = reserve(process->ranges, &process->range_capacity,
				  process->range_count + 1, sizeof *process->ranges);
	process->ranges[process->range_count++] =
		(struct id_range){ module->first_id,
				   module_add(scan->trace, scan->index, module, payload, size) };
	return true;
}

static bool take_switch(struct scan *scan, const union chunk_head *head, const char *payload,
			size_t size)
{
	struct process_data *process = process_of(scan, &head->chunk)->data;

	if (head->switched.count > size / sizeof(uint32_t))
		return false;
	process->switches =
		reserve(process->switches, &process->switch_capacity,
			process->switch_count + head->switched.count, sizeof *process->switches);
	for (size_t at = 0; at < head->switched.count; at++) {
		struct function_switch *added = &process->switches[process->switch_count++];

		memcpy(&added->id, payload + at * sizeof added->id, sizeof added->id);
		added->time = head->chunk.time.ticks;
		added->state = head->switched.state;
	}
	return true;
}

static bool take_note(struct scan *scan, const union chunk_head *head, const char *payload,
		      size_t size)
{
	if (head->note.kind == LUGE_NOTE_WARNING && size)
		trace_warn(scan->trace, "%s", payload);
	return true;
}

static struct thread_data *add_block(struct scan *scan, const struct luge_chunk *chunk,
				     const struct luge_stream_info *info, struct block block)
{
	struct trace *trace = scan->trace;
	const bool is_profile = chunk->type == LUGE_CHUNK_PROFILE;
	const uint64_t key = (uint64_t)is_profile << 32 | info->stream;

	if (!index_get(&scan->threads, key)) {
		trace->threads = reserve(trace->threads, &trace->data->thread_capacity,
					 trace->thread_count + 1, sizeof *trace->threads);
		trace->threads[trace->thread_count++] =
			(struct trace_thread){ .process = find_process(scan, chunk->process),
					       .data = allocate(1, sizeof(struct thread_data)) };
		index_set(&scan->threads, key, (uint32_t)trace->thread_count);
	}

	struct trace_thread *thread = &trace->threads[index_get(&scan->threads, key) - 1];
	struct thread_data *data = thread->data;
	const uint64_t rank = is_profile ? !block.sequence : block.sequence << 1 | block.is_live;

	if (rank >= data->name_sequence) {
		data->name_sequence = rank;
		thread->pid = info->pid;
		thread->tid = info->tid;
		if (info->name[0])
			memcpy(thread->name, info->name, sizeof info->name);
	}
	data->stream = info->stream;
	data->is_profile = is_profile;
	data->alive_ticks = greatest(data->alive_ticks, info->alive_ticks);
	data->blocks = reserve(data->blocks, &data->block_capacity, data->block_count + 1,
			       sizeof *data->blocks);
	data->blocks[data->block_count++] = block;
	return data;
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
	struct thread_data *thread =
		add_block(scan, &profile->chunk, &profile->thread,
			  (struct block){ .offset = offset + sizeof *profile,
					  .size = (uint32_t)(count * node_size),
					  .sequence = profile->first_node });

	if (!profile->first_node)
		thread->current_node = profile->current;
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
	char *payload = allocate(size + 1, 1);

	file_read(scan->file, offset + fixed, payload, size);

	const bool is_sound = take(scan, head, payload, size);

	free(payload);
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
	default:
		return true;
	}
}

/* Of two copies of a block, the one that counts comes first. */
static int compare_blocks(const void *left, const void *right)
{
	const struct block *a = left;
	const struct block *b = right;

	if (a->sequence != b->sequence)
		return order_of(a->sequence, b->sequence);
	return a->is_live != b->is_live ? order_of(b->is_live, a->is_live)
					: order_of(b->size, a->size);
}

static void order_blocks(struct thread_data *thread)
{
	size_t kept = 0;

	qsort(thread->blocks, thread->block_count, sizeof *thread->blocks, compare_blocks);
	for (size_t at = 0; at < thread->block_count; at++) {
		if (kept && thread->blocks[at].sequence == thread->blocks[kept - 1].sequence)
			continue;
		thread->bytes += thread->blocks[at].size;
		thread->blocks[kept++] = thread->blocks[at];
	}
	thread->block_count = kept;
}

static int compare_threads(const void *left, const void *right)
{
	const struct trace_thread *a = left;
	const struct trace_thread *b = right;

	return a->process != b->process ? order_of(a->process, b->process)
					: order_of(a->data->stream, b->data->stream);
}

static int compare_switches(const void *left, const void *right)
{
	const struct function_switch *a = left;
	const struct function_switch *b = right;

	return a->id != b->id ? order_of(a->id, b->id) : order_of(a->time, b->time);
}

static void order_switches(struct scan *scan, size_t process)
{
	const struct process_data *data = scan->trace->processes[process].data;

	if (!data->switch_count)
		return;
	qsort(data->switches, data->switch_count, sizeof *data->switches, compare_switches);

	const struct id_map *ids = process_ids(scan->trace, process);

	for (size_t at = 0; at < data->switch_count; at++) {
		struct function_switch *change = &data->switches[at];

		change->time = file_time(scan->file, change->time);
		if (change->state == LUGE_SWITCH_THROTTLED)
			scan->trace->functions[id_function(ids, change->id)].throttled = true;
	}
}

void chunks_finish(struct scan *scan)
{
	struct trace *trace = scan->trace;

	for (size_t at = scan->first_thread; at < trace->thread_count; at++) {
		struct trace_thread *thread = &trace->threads[at];

		order_blocks(thread->data);
		trace->is_profile |= thread->data->is_profile;
		if (!trace->processes[thread->process].pid)
			trace->processes[thread->process].pid = thread->pid;
	}
	if (trace->thread_count > scan->first_thread)
		qsort(trace->threads + scan->first_thread, trace->thread_count - scan->first_thread,
		      sizeof *trace->threads, compare_threads);
	for (size_t process = scan->first_process; process < trace->process_count; process++)
		order_switches(scan, process);
	index_free(&scan->processes);
	index_free(&scan->threads);
}
