#include "reader/index/scan.h"

#include "common/pack/unpack.h"
#include "common/writer_probe.h"
#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/base/quantity.h"
#include "reader/index/chunk_search.h"
#include "reader/index/chunks.h"
#include "reader/index/live.h"
#include "reader/index/missing.h"
#include "reader/index/processes.h"

static uint64_t search_chunk(struct scan *scan, uint64_t offset, uint64_t size)
{
	return chunk_search(scan_descriptor(scan), offset, size, &scan->damaged);
}

/* Takes the chunks of the segment at `offset`, and sets its size to the step to the next chunk.
 * Returns whether the file ends within what it holds. */
static bool scan_segment(struct scan *scan, struct luge_segment_chunk *segment, uint64_t offset,
			 uint64_t size)
{
	const uint64_t end = least(offset + segment->used, size);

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

		read_at(scan_descriptor(scan), at, &head, sizeof head);
		if (head.chunk.magic != LUGE_CHUNK_MAGIC) {
			at = search_chunk(scan, at, end);
			continue;
		}
		/* A live block's size and `used` do not rise in one step. */
		if (head.chunk.size > end - at && !is_cut && segment->holds != LUGE_SEGMENT_LIVE)
			scan->damaged += sizeof head.chunk;
		head.chunk.size = (uint32_t)least(head.chunk.size, end - at);
		if (!chunk_take(scan, &head, at, segment) && !is_cut)
			scan->damaged += greatest(head.chunk.size, sizeof head.chunk);
		if (segment->holds == LUGE_SEGMENT_LIVE)
			break;
		at = chunk_aligned(at + greatest(head.chunk.size, 1));
	}
	return is_cut;
}

/* A packed chunk's header has a check, which shows damage to its size or even to its type. */
static bool is_damaged_packed(const union chunk_head *head)
{
	struct luge_packed_chunk packed = head->packed;

	if (head->chunk.type == LUGE_CHUNK_PACKED)
		return !luge_packed_head_is_sound(&packed);
	packed.block.chunk.type = LUGE_CHUNK_PACKED;
	return luge_packed_head_is_sound(&packed);
}

/* Returns whether the last chunk is cut short. */
static bool scan_chunks(struct scan *scan, uint64_t offset, uint64_t size)
{
	bool is_cut = false;

	while (offset < size) {
		union chunk_head head;

		read_at(scan_descriptor(scan), offset, &head, sizeof head);
		if (head.chunk.magic != LUGE_CHUNK_MAGIC) {
			offset = search_chunk(scan, offset + LUGE_CHUNK_ALIGN, size);
			scan->damaged += head.chunk.magic ? LUGE_CHUNK_ALIGN : 0;
			continue;
		}
		if (is_damaged_packed(&head) && size - offset >= sizeof head.packed) {
			scan->damaged += LUGE_CHUNK_ALIGN;
			offset = search_chunk(scan, offset + LUGE_CHUNK_ALIGN, size);
			continue;
		}
		if (scan->is_segmented && head.chunk.type == LUGE_CHUNK_SEGMENT) {
			is_cut = scan_segment(scan, &head.segment, offset, size);
		} else if (head.chunk.size > size - offset) {
			/* If another chunk follows, it is the size that is wrong. */
			const uint64_t damaged = scan->damaged;
			const uint64_t next =
				least(search_chunk(scan, offset + LUGE_CHUNK_ALIGN, size), size);

			is_cut = next == size;
			scan->damaged = damaged + (is_cut ? 0 : sizeof head.chunk);
			head.chunk.size = (uint32_t)(next - offset);
		}
		if (!chunk_take(scan, &head, offset, NULL) && !is_cut)
			scan->damaged += greatest(head.chunk.size, sizeof head.chunk);
		offset = chunk_aligned(offset + greatest(head.chunk.size, 1));
		progress_update(&scan->loader->progress, PROGRESS_OPENING, least(offset, size),
				size);
	}
	return is_cut;
}

static void scan_live(struct scan *scan, struct luge_file_header *header)
{
	const uint64_t size = live_capture(scan, header);

	scan->is_in_copy = true;
	scan_chunks(scan, 0, size);
	/* What is half written cannot be told from damage. */
	scan->damaged = 0;
}

/* Returns whether the file is cut short. Not every writer has a lock: the first release takes none,
 * and some file systems have none that would do. Then it takes a scan to find that there is one. */
static bool scan_all(struct scan *scan, struct luge_file_header *header)
{
	struct trace_file *file = scan->file;
	const bool may_be_live = !(header->flags & LUGE_FILE_SNAPSHOT);

	if (!may_be_live || luge_trace_lock_state(file->descriptor) != LUGE_LOCK_HELD) {
		const bool is_cut =
			scan_chunks(scan, chunk_aligned(header->header_size), file->size);

		/* After a loss the file is expected to be shorter than the room that was given out.
		 */
		if (!may_be_live || !processes_may_write(scan))
			return !header->loss &&
			       (is_cut ||
				chunk_aligned(file->size) + scan->segment_size < header->end);
		chunks_forget(scan);
	}
	scan_live(scan, header);
	return false;
}

void scan_file(struct loader *loader, uint32_t index, struct luge_file_header header)
{
	struct trace *trace = loader->trace;
	struct trace_file *file = &trace->files[index];
	struct scan scan = { .loader = loader,
			     .file = file,
			     .file_index = index,
			     .is_segmented = header.version >= LUGE_FORMAT_SEGMENTED,
			     .first_process = trace->process_count,
			     .first_thread = trace->thread_count };

	/* Once for the scan, which may find more of them in a file that is being written. */
	file->flags = header.flags;

	const bool is_cut = scan_all(&scan, &header);

	file->flags = header.flags;
	file->loss = header.loss;
	file->start_ticks = header.start.ticks;
	file->start_unix_ns = header.start_unix_ns;
	file->lost = header.lost;
	file->lost_records = header.lost_records;
	file->slow_calls = header.slow_calls;
	file->slow_skipped = header.slow_skipped;
	file->event_cost_ps = header.event_cost_ps;
	file->resolution_ns = header.resolution_ns;
	file->lacks_switches = scan.directory.dropped_switches;
	chunks_finish(&scan, &header);
	if (is_cut)
		loader_warn(loader, "%s is cut short at %s; reading what is there", file->path,
			    show_size(file->size).text);
	if (scan.damaged)
		loader_warn(loader, "%s is damaged: %s could not be read", file->path,
			    show_size(scan.damaged).text);
	missing_warn(&scan, header.max_size);
}
