#include "reader/index/scan.h"

#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/base/quantity.h"
#include "reader/index/chunks.h"

enum { SEARCH_WINDOW = 16 << 10 };

static uint64_t aligned(uint64_t offset)
{
	return (offset + LUGE_CHUNK_ALIGN - 1) & ~(uint64_t)(LUGE_CHUNK_ALIGN - 1);
}

/* The next offset where a chunk's magic stands. What lies before it should be zeros. */
static uint64_t search_chunk(struct scan *scan, uint64_t offset, uint64_t size)
{
	enum { STEP = LUGE_CHUNK_ALIGN / sizeof(uint32_t) };
	uint32_t window[SEARCH_WINDOW / sizeof(uint32_t)];

	while (offset < size) {
		read_at(scan->file->descriptor, offset, window, sizeof window);
		for (size_t at = 0; at < sizeof window / sizeof *window && offset < size;
		     at += STEP) {
			if (window[at] == LUGE_CHUNK_MAGIC)
				return offset;
			scan->damaged += window[at] ? LUGE_CHUNK_ALIGN : 0;
			offset += LUGE_CHUNK_ALIGN;
		}
	}
	return offset;
}

/* Takes the chunks of the segment at `offset`, and sets its size to the step to the next chunk.
 * Returns whether the file ends within what it holds. */
static bool scan_segment(struct scan *scan, struct luge_segment_chunk *segment, uint64_t offset)
{
	const uint64_t end = least(offset + segment->used, scan->file->size);

	if (segment->chunk.size < sizeof *segment ||
	    (segment->generation && segment->used > segment->chunk.size)) {
		segment->chunk.size = (uint32_t)greatest(scan->segment_size, sizeof *segment);
		scan->damaged += segment->chunk.size;
		return false;
	}
	scan->segment_size = segment->chunk.size;
	if (!segment->generation)
		return false;

	const bool is_cut = end < offset + segment->used;

	for (uint64_t at = offset + sizeof *segment; at < end;) {
		union chunk_head head;

		read_at(scan->file->descriptor, at, &head, sizeof head);
		if (head.chunk.magic != LUGE_CHUNK_MAGIC) {
			at = search_chunk(scan, at, end);
			continue;
		}
		/* A live block's size and `used` do not rise in one step. */
		if (head.chunk.size > end - at && !is_cut && segment->holds != LUGE_SEGMENT_LIVE)
			scan->damaged += sizeof head.chunk;
		head.chunk.size = (uint32_t)least(head.chunk.size, end - at);
		if (!chunk_take(scan, &head, at) && !is_cut)
			scan->damaged += greatest(head.chunk.size, sizeof head.chunk);
		if (segment->holds == LUGE_SEGMENT_LIVE)
			break;
		at = aligned(at + greatest(head.chunk.size, 1));
	}
	return is_cut;
}

/* Returns whether the last chunk is cut short. */
static bool scan_chunks(struct scan *scan, uint64_t offset, uint64_t size)
{
	bool is_cut = false;

	while (offset < size) {
		union chunk_head head;

		read_at(scan->file->descriptor, offset, &head, sizeof head);
		if (head.chunk.magic != LUGE_CHUNK_MAGIC) {
			offset = search_chunk(scan, offset + LUGE_CHUNK_ALIGN, size);
			scan->damaged += head.chunk.magic ? LUGE_CHUNK_ALIGN : 0;
			continue;
		}
		if (scan->is_segmented && head.chunk.type == LUGE_CHUNK_SEGMENT) {
			is_cut = scan_segment(scan, &head.segment, offset);
		} else if (head.chunk.size > size - offset) {
			/* If another chunk follows, it is the size that is wrong. */
			const uint64_t damaged = scan->damaged;
			const uint64_t next =
				least(search_chunk(scan, offset + LUGE_CHUNK_ALIGN, size), size);

			is_cut = next == size;
			scan->damaged = damaged + (is_cut ? 0 : sizeof head.chunk);
			head.chunk.size = (uint32_t)(next - offset);
		}
		if (!chunk_take(scan, &head, offset) && !is_cut)
			scan->damaged += greatest(head.chunk.size, sizeof head.chunk);
		offset = aligned(offset + greatest(head.chunk.size, 1));
		progress_update(&scan->loader->progress, PROGRESS_OPENING, least(offset, size),
				size);
	}
	return is_cut;
}

static void set_clock(struct scan *scan, const struct luge_file_header *header)
{
	struct trace_file *file = scan->file;
	const struct luge_clock_pair *start = &header->start;
	double length = 1;

	if (header->clock_source != LUGE_CLOCK_MONOTONIC && scan->latest.ticks > start->ticks) {
		length = (double)(scan->latest.ns - start->ns) /
			 (double)(scan->latest.ticks - start->ticks);
		if (length < 1e-3 || length > 1e4) {
			loader_warn(scan->loader,
				    "%s has impossible clock readings: times are in ticks",
				    file->path);
			length = 1;
		}
	}
	file->clock.start_ticks = start->ticks;
	file->clock.tick_length = (uint64_t)(length * 0x1p32);
	file->clock.most_ticks = (uint64_t)((double)LATEST_NS / (length > 1 ? length : 1));
	file->since_ns = clock_instant(&file->clock, header->since_ticks);
}

static void warn_of_loss(struct loader *loader, const struct trace_file *file, uint64_t max_size)
{
	static const char *const causes[] = {
		[LUGE_LOSS_NONE] = "there was no room for them",
		[LUGE_LOSS_MAX_SIZE] = "the trace reached max_size, ",
		[LUGE_LOSS_DISK_FULL] = "the disk was full",
		[LUGE_LOSS_SIZE_LIMIT] = "the file size limit (ulimit -f) was reached",
		[LUGE_LOSS_NO_ACCESS] = "the program lost access to the file",
		[LUGE_LOSS_NO_MEMORY] = "memory ran out",
		[LUGE_LOSS_IO_ERROR] = "writing failed",
		[LUGE_LOSS_SANDBOX] = "the program's seccomp filter kept them from being stored",
		[LUGE_LOSS_TRUNCATED] = "the file was cut short while it was being written",
		[LUGE_LOSS_NO_PAGE] = "the disk was full or had failed",
	};
	const char *cause = causes[file->loss < sizeof causes / sizeof *causes ? file->loss : 0];
	const struct shown limit =
		file->loss == LUGE_LOSS_MAX_SIZE ? show_size(max_size) : (struct shown){ "" };

	if (file->lost)
		loader_warn(loader, "%s lost %s events: %s%s", file->path,
			    show_count(file->lost).text, cause, limit.text);
	if (file->lost_records)
		loader_warn(loader, "%s lost %s marks, custom events or allocations: %s%s",
			    file->path, show_count(file->lost_records).text, cause, limit.text);
	if (file->slow_skipped)
		loader_warn(loader, "%s lacks the history of %s of its %s slow calls: %s%s",
			    file->path, show_count(file->slow_skipped).text,
			    show_count(file->slow_calls).text,
			    file->loss ? cause : "they came faster than one a second", limit.text);
}

void scan_file(struct loader *loader, uint32_t index, const struct luge_file_header *header)
{
	struct trace *trace = loader->trace;
	struct trace_file *file = &trace->files[index];

	file->flags = header->flags;
	file->loss = header->loss;
	file->start_unix_ns = header->start_unix_ns;
	file->lost = header->lost;
	file->lost_records = header->lost_records;
	file->slow_calls = header->slow_calls;
	file->slow_skipped = header->slow_skipped;
	file->event_cost_ps = header->event_cost_ps;

	struct scan scan = { .loader = loader,
			     .file = file,
			     .file_index = index,
			     .is_segmented = header->version >= LUGE_FORMAT_SEGMENTED,
			     .first_process = trace->process_count,
			     .first_thread = trace->thread_count };
	const bool is_cut = scan_chunks(&scan, aligned(header->header_size), file->size);

	set_clock(&scan, header);
	chunks_finish(&scan);
	/* After a loss the file is expected to be shorter than the room that was given out. */
	if (!header->loss && (is_cut || aligned(file->size) + scan.segment_size < header->end))
		loader_warn(loader, "%s is cut short at %s; reading what is there", file->path,
			    show_size(file->size).text);
	if (scan.damaged)
		loader_warn(loader, "%s is damaged: %s could not be read", file->path,
			    show_size(scan.damaged).text);
	warn_of_loss(loader, file, header->max_size);
}
