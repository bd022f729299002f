#include "reader/index/llvm_log.h"

#include "common/llvm_log.h"
#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/index/llvm_ids.h"
#include "reader/index/writer.h"

#include <stdlib.h>
#include <string.h>

enum {
	HEADER_SIZE = sizeof(struct luge_llvm_header),
	FDR_FUNCTION = sizeof(struct luge_fdr_function),
	FDR_METADATA = sizeof(struct luge_fdr_metadata),
	WINDOW = 64 << 10,
	HIGHEST_PLAUSIBLE_VERSION = 16,
};

struct fdr_buffer {
	uint64_t first_ticks;
	uint64_t offset;
	uint64_t end;
};

struct import {
	struct loader *loader;
	const struct trace_file *file;
	struct writer writer;
	uint64_t tick_length;
	uint64_t earliest_ns;
	bool is_damaged;
	struct llvm_ids ids;
	struct hash_map streams; /* by pid and tid */
	uint64_t *sequences;     /* by stream */
	size_t sequence_capacity;
	uint64_t window_offset;
	uint8_t window[WINDOW];
};

bool llvm_log_recognise(const uint8_t *start)
{
	struct luge_llvm_header header;

	memcpy(&header, start, sizeof header);
	return header.version && header.version <= HIGHEST_PLAUSIBLE_VERSION &&
	       header.type <= LUGE_LLVM_FDR;
}

/* Valid until the next call. */
static const void *bytes_at(struct import *import, uint64_t offset, size_t size)
{
	if (!import->window_offset || offset - import->window_offset > WINDOW - size) {
		import->window_offset = offset;
		read_at(import->file->descriptor, offset, import->window, WINDOW);
		progress_update(&import->loader->progress, PROGRESS_CONVERTING, offset,
				import->file->size);
	}
	return import->window + (offset - import->window_offset);
}

static void use_thread(struct import *import, uint32_t pid, uint32_t tid)
{
	struct luge_events_chunk *block = &import->writer.block;
	const uint64_t key = (uint64_t)pid << 32 | tid;

	if (block->thread.stream && block->thread.pid == pid && block->thread.tid == tid)
		return;
	writer_end_block(&import->writer);
	if (!hash_map_get(&import->streams, key))
		hash_map_set(import->loader->pool, &import->streams, key,
			     (uint32_t)import->streams.count + 1);
	import->sequences =
		pool_reserve(import->loader->pool, import->sequences, &import->sequence_capacity,
			     import->streams.count + 1, sizeof *import->sequences);
	import->sequences[block->thread.stream] = block->sequence;
	block->thread = (struct luge_stream_info){ .stream = hash_map_get(&import->streams, key),
						   .pid = pid,
						   .tid = tid };
	block->sequence = import->sequences[block->thread.stream];
}

static void add_record(struct import *import, uint32_t head, uint64_t ticks, const void *payload,
		       size_t size)
{
	const uint64_t ns = ticks_to_ns(ticks, import->tick_length);

	import->earliest_ns = least(import->earliest_ns, ns);
	writer_record(&import->writer, head, ns, payload, size);
}

static void add_event(struct import *import, uint32_t packed_id, unsigned kind, uint64_t ticks)
{
	static const uint32_t kinds[] = { [LUGE_LLVM_ENTRY] = LUGE_KIND_ENTRY,
					  [LUGE_LLVM_EXIT] = LUGE_KIND_EXIT,
					  [LUGE_LLVM_TAIL] = LUGE_KIND_TAIL,
					  [LUGE_LLVM_ENTRY_ARGUMENT] = LUGE_KIND_ENTRY };

	if (kind > LUGE_LLVM_ENTRY_ARGUMENT || !packed_id) {
		import->is_damaged = true;
		return;
	}

	const uint32_t id = llvm_ids_translate(&import->ids, packed_id);

	/* An argument must be in the block of its entry. */
	if (import->writer.word_count + 8 > WRITER_BLOCK_WORDS && kind == LUGE_LLVM_ENTRY_ARGUMENT)
		writer_end_block(&import->writer);
	add_record(import, id << 2 | kinds[kind], ticks, NULL, 0);
}

static void add_argument(struct import *import, uint64_t value, uint64_t ticks)
{
	add_record(import, luge_other_head(LUGE_RECORD_ARGUMENT, LUGE_ARGUMENT_WORDS), ticks,
		   &value, sizeof value);
}

static void read_basic(struct import *import)
{
	union luge_basic_record record;
	uint64_t offset = HEADER_SIZE;
	uint64_t ticks = 0;

	for (; offset + sizeof record <= import->file->size; offset += sizeof record) {
		memcpy(&record, bytes_at(import, offset, sizeof record), sizeof record);
		if (record.function.type == LUGE_BASIC_FUNCTION) {
			ticks = record.function.ticks;
			use_thread(import, record.function.pid, record.function.tid);
			add_event(import, record.function.packed_id, record.function.kind, ticks);
		} else if (record.argument.type == LUGE_BASIC_ARGUMENT && ticks) {
			add_argument(import, record.argument.value, ticks);
		} else {
			import->is_damaged = true;
		}
	}
	import->is_damaged |= offset != import->file->size;
}

/* Returns the size of the payload that follows the record. */
static uint64_t add_fdr_payload(struct import *import, uint64_t offset, uint64_t *ticks)
{
	const struct luge_fdr_metadata *record =
		bytes_at(import, offset, FDR_METADATA + LUGE_MAX_PAYLOAD);
	const uint64_t size = record->event.size;
	const uint32_t kept = (uint32_t)least(size, LUGE_MAX_PAYLOAD);
	const bool is_typed = record->type == LUGE_FDR_TYPED_EVENT;
	const uint32_t fixed = is_typed ? 3 : 1;
	uint32_t payload[3 + LUGE_MAX_PAYLOAD / 4] = { record->event.type };

	*ticks += (uint64_t)record->event.delta;
	payload[fixed - 1] = kept;
	memcpy(payload + fixed, record + 1, kept);
	add_record(import,
		   luge_other_head(is_typed ? LUGE_RECORD_TYPED : LUGE_RECORD_CUSTOM,
				   2 + fixed + (kept + 3) / 4),
		   *ticks, payload, fixed * 4 + kept);
	return size;
}

static void read_fdr_buffer(struct import *import, const struct fdr_buffer *buffer)
{
	uint32_t pid = 0;
	uint32_t tid = 0;
	uint64_t ticks = 0;

	for (uint64_t offset = buffer->offset; offset + FDR_FUNCTION <= buffer->end;) {
		const struct luge_fdr_metadata *record = bytes_at(import, offset, FDR_METADATA);
		const struct luge_fdr_function *function = (const void *)record;
		const uint8_t type = record->type;
		const bool is_metadata = type & 1;

		if (is_metadata && offset + FDR_METADATA > buffer->end)
			return;
		if (type == LUGE_FDR_NEW_BUFFER) {
			tid = record->tid;
		} else if (type == LUGE_FDR_PID) {
			pid = record->pid;
		} else if (type == LUGE_FDR_CPU || type == LUGE_FDR_TIME_WRAP) {
			ticks = type == LUGE_FDR_CPU ? record->cpu.ticks : record->ticks;
			use_thread(import, pid, tid);
		} else if (!ticks) {
			import->is_damaged |= !is_metadata;
		} else if (!is_metadata) {
			ticks += function->delta;
			add_event(import, luge_fdr_id_of(function->head),
				  luge_fdr_kind_of(function->head), ticks);
		} else if (type == LUGE_FDR_ARGUMENT) {
			add_argument(import, record->argument, ticks);
		} else if (type == LUGE_FDR_CUSTOM_EVENT || type == LUGE_FDR_TYPED_EVENT) {
			offset += add_fdr_payload(import, offset, &ticks);
		}
		offset += is_metadata ? FDR_METADATA : FDR_FUNCTION;
	}
}

static int compare_buffers(const void *left, const void *right)
{
	const struct fdr_buffer *a = left;
	const struct fdr_buffer *b = right;

	return a->first_ticks != b->first_ticks ? order_of(a->first_ticks, b->first_ticks)
						: order_of(a->offset, b->offset);
}

/* Buffers stand in the order of their pool, which is not that of time once it has wrapped. */
static void read_fdr(struct import *import)
{
	const uint64_t size = import->file->size;
	size_t capacity = 0;
	size_t count = 0;
	struct fdr_buffer *buffers =
		pool_reserve(import->loader->pool, NULL, &capacity, 1, sizeof *buffers);
	uint64_t offset = HEADER_SIZE;

	while (offset + FDR_METADATA <= size) {
		const struct luge_fdr_metadata *opening =
			bytes_at(import, offset, LUGE_FDR_OPENING_SIZE);
		const uint64_t extent = opening->extent;
		struct fdr_buffer buffer = { .offset = offset + FDR_METADATA };

		if (opening->type != LUGE_FDR_EXTENTS)
			break;
		import->is_damaged |= extent > size - buffer.offset;
		offset = buffer.end = buffer.offset + least(extent, size - buffer.offset);
		for (size_t at = 1;
		     at < LUGE_FDR_OPENING_SIZE / FDR_METADATA && !buffer.first_ticks; at++)
			if (opening[at].type == LUGE_FDR_CPU)
				buffer.first_ticks = opening[at].cpu.ticks;
		buffers = pool_reserve(import->loader->pool, buffers, &capacity, count + 1,
				       sizeof *buffers);
		buffers[count++] = buffer;
	}
	import->is_damaged |= offset != size;
	qsort(buffers, count, sizeof *buffers, compare_buffers);
	for (size_t at = 0; at < count; at++)
		read_fdr_buffer(import, &buffers[at]);
	pool_free(buffers);
}

static void convert(struct import *import)
{
	struct loader *loader = import->loader;
	const char *path = import->file->path;
	struct luge_llvm_header header;

	read_at(import->file->descriptor, 0, &header, sizeof header);

	const bool is_fdr = header.type == LUGE_LLVM_FDR;
	const unsigned version = header.version;
	const unsigned known = is_fdr ? LUGE_LLVM_FDR_VERSION : LUGE_LLVM_BASIC_VERSION;
	const uint64_t frequency = header.ticks_per_second ? header.ticks_per_second : 1000000000;

	if (version != known)
		loader_refuse(loader,
			      "%s looks like an XRay %s log of version %u; luge reads version %u",
			      path, is_fdr ? "FDR" : "basic", version, known);
	import->tick_length = (UINT64_C(1000000000) << 32) / frequency;
	import->ids = llvm_ids_start(loader, path, &import->writer);
	(is_fdr ? read_fdr : read_basic)(import);
	llvm_ids_finish(&import->ids);
	if (import->is_damaged)
		loader_warn(loader, "%s is cut short or damaged; reading what is there", path);
	if (import->earliest_ns == UINT64_MAX)
		loader_refuse(loader,
			      "%s is an XRay log with no events, and does not say why: its program "
			      "may have been killed, patched nothing (patch_premain=true), or "
			      "made only calls under 5 us (func_duration_threshold_us=0)",
			      path);
	writer_finish(
		&import->writer,
		(struct luge_file_header){ .start = { import->earliest_ns, import->earliest_ns } });
}

FILE *llvm_log_convert(struct loader *loader, const struct trace_file *file)
{
	struct import *import = pool_allocate(loader->pool, 1, sizeof *import);
	struct scratch *out = scratch_open(loader->pool);

	import->loader = loader;
	import->file = file;
	import->earliest_ns = UINT64_MAX;
	import->writer.out = out;
	import->writer.block.chunk.process = LLVM_PROCESS;
	import->writer.block.id_bits = LUGE_MAX_ID_BITS;
	convert(import);
	hash_map_free(&import->streams);
	pool_free(import->sequences);
	pool_free(import);
	return scratch_keep(out);
}
