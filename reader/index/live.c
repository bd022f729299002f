/* The order of the passes makes the picture whole. A slow call is listed once its events are
 * stored, so the tables come before the rings. A block is copied out before it is overwritten, and
 * a function named before it is called, so everything else comes after them. */
#include "reader/index/live.h"

#include "reader/base/files.h"
#include "reader/base/order.h"
#include "reader/index/chunk_search.h"
#include "reader/index/chunks.h"
#include "reader/index/live_rings.h"
#include "reader/index/slow_list.h"

#include <string.h>
#include <sys/stat.h>

enum { LARGEST_SEGMENT = 16 << 20 };

struct capture {
	struct scan *scan;
	int descriptor;
	uint64_t first_chunk;
	struct live_copy copy;
	struct live_rings rings;
};

typedef void chunk_visitor(struct capture *capture, const union chunk_head *head, uint64_t offset);

/* Room may be filled while it is searched, and what is found then may lie inside a new chunk. That
 * one's header was written first, so a second search finds it. */
static uint64_t next_chunk(int descriptor, uint64_t offset, uint64_t end)
{
	uint64_t damaged = 0;

	for (;;) {
		const uint64_t found = chunk_search(descriptor, offset, end, &damaged);

		if (found >= end)
			return end;
		end = found;
	}
}

/* Visits the chunks that have been given room by now. */
static void visit_chunks(struct capture *capture, chunk_visitor *visit)
{
	struct trace_file *file = capture->scan->file;
	struct luge_file_header header;
	struct stat status;

	read_at(capture->descriptor, 0, &header, sizeof header);
	if (!fstat(capture->descriptor, &status))
		file->size = (uint64_t)status.st_size;

	const uint64_t end = least(header.end, file->size);

	for (uint64_t offset = capture->first_chunk; offset < end;) {
		union chunk_head head;

		read_at(capture->descriptor, offset, &head, sizeof head);
		if (head.chunk.magic != LUGE_CHUNK_MAGIC) {
			offset = next_chunk(capture->descriptor, offset, end);
			continue;
		}
		/* The file may end in a segment, and be lengthened at any time. */
		if (head.chunk.size <= file->size - offset ||
		    (head.chunk.type == LUGE_CHUNK_SEGMENT && head.chunk.size <= LARGEST_SEGMENT))
			visit(capture, &head, offset);
		offset = chunk_aligned(offset + greatest(head.chunk.size, 1));
		progress_update(&capture->scan->loader->progress, PROGRESS_OPENING,
				least(offset, end), end);
	}
}

/* A row counts if it had its number before and after it was read. */
static void copy_table(struct capture *capture, const union chunk_head *head, uint64_t offset)
{
	const size_t size = head->chunk.size;
	const size_t row_size = head->table.row_size;

	if (head->chunk.type != LUGE_CHUNK_TABLE || !table_has_slow_calls(&head->table) ||
	    size < sizeof head->table || row_size < sizeof(struct luge_slow_call))
		return;

	char *table = live_copy_room(&capture->copy, 3 * size);
	char *before = table + size;
	char *after = before + size;

	read_at(capture->descriptor, offset, before, size);
	read_at(capture->descriptor, offset, table, size);
	read_at(capture->descriptor, offset, after, size);
	for (size_t at = sizeof head->table; at + row_size <= size; at += row_size)
		if (memcmp(before + at, table + at, sizeof(uint64_t)) != 0 ||
		    memcmp(after + at, table + at, sizeof(uint64_t)) != 0)
			memset(table + at, 0, row_size);
	live_copy_keep(&capture->copy, size);
}

/* A thread cannot be stopped for this, so a node may be caught in the middle of an update. A part's
 * count is read before its nodes, which are filled in before they are counted. */
static void copy_profile(struct capture *capture, const union chunk_head *head, uint64_t offset)
{
	struct luge_profile_chunk part = head->profile;
	const size_t size = part.chunk.size;

	if (size < sizeof part)
		return;
	part.count = (uint32_t)least(part.count,
				     (size - sizeof part) / sizeof(struct luge_profile_node));
	part.chunk.size = (uint32_t)(sizeof part + part.count * sizeof(struct luge_profile_node));

	struct luge_profile_chunk *copy = live_copy_room(&capture->copy, part.chunk.size);
	struct luge_profile_node *nodes = (void *)(copy + 1);

	*copy = part;
	read_at(capture->descriptor, offset + sizeof part, nodes, part.count * sizeof *nodes);
	for (struct luge_profile_node *node = nodes; node < nodes + part.count; node++) {
		node->exits = least(node->exits, node->calls);
		node->max_ticks = greatest(node->max_ticks, node->min_ticks);
	}
	live_copy_keep(&capture->copy, part.chunk.size);
}

static void survey(struct capture *capture, const union chunk_head *head, uint64_t offset)
{
	if (head->chunk.type == LUGE_CHUNK_PROFILE)
		copy_profile(capture, head, offset);
	else if (head->chunk.type == LUGE_CHUNK_EVENTS || head->chunk.type == LUGE_CHUNK_PACKED ||
		 head->chunk.type == LUGE_CHUNK_SEGMENT)
		live_rings_note(&capture->rings, head, offset);
}

/* One that is replaced meanwhile is gone, as it would have been a moment later. */
static void copy_segment(struct capture *capture, const struct luge_segment_chunk *segment,
			 uint64_t offset)
{
	struct luge_segment_chunk before;
	struct luge_segment_chunk after;

	/* The first reading may have had the new generation with some of the old fields. */
	read_at(capture->descriptor, offset, &before, sizeof before);
	if (!before.generation || before.generation != segment->generation ||
	    before.holds == LUGE_SEGMENT_LIVE || before.used <= sizeof before ||
	    before.used > segment->chunk.size)
		return;

	struct luge_segment_chunk *copy = live_copy_room(&capture->copy, before.used);
	const struct luge_events_chunk *block = (const void *)(copy + 1);

	read_at(capture->descriptor, offset + sizeof before, copy + 1, before.used - sizeof before);
	read_at(capture->descriptor, offset, &after, sizeof after);
	if (after.generation != before.generation ||
	    (before.holds == LUGE_SEGMENT_KEPT && (before.used < sizeof before + sizeof *block ||
						   !live_rings_admit(&capture->rings, block))))
		return;
	*copy = before;
	copy->chunk.size = before.used;
	live_copy_keep(&capture->copy, before.used);
}

static void take_rest(struct capture *capture, const union chunk_head *head, uint64_t offset)
{
	switch (head->chunk.type) {
	case LUGE_CHUNK_SEGMENT:
		if (head->segment.holds != LUGE_SEGMENT_LIVE)
			copy_segment(capture, &head->segment, offset);
		return;
	case LUGE_CHUNK_EVENTS:
	case LUGE_CHUNK_PACKED:
		if (head->events.live || !live_rings_admit(&capture->rings, &head->events))
			return;
		break;
	case LUGE_CHUNK_TABLE:
	case LUGE_CHUNK_PROFILE:
		return;
	default:
		break;
	}
	chunk_take(capture->scan, head, offset, NULL);
}

uint64_t live_capture(struct scan *scan, struct luge_file_header *header)
{
	struct trace_file *file = scan->file;
	struct capture capture = {
		.scan = scan,
		.descriptor = file->descriptor,
		.first_chunk = chunk_aligned(header->header_size),
		.copy = { .out = scratch_open(scan->loader->pool) },
		.rings = { .copy = &capture.copy, .descriptor = file->descriptor },
	};
	struct luge_file_header later;

	file->is_live = true;
	file->copy_descriptor = fileno(capture.copy.out->stream);
	read_at(file->descriptor, 0, header, sizeof *header);
	if (header->slow_calls)
		visit_chunks(&capture, copy_table);
	if (header->flags & LUGE_FILE_PROFILE)
		live_copy_prepare(&capture.copy, file->size);
	visit_chunks(&capture, survey);
	live_rings_copy(&capture.rings);
	visit_chunks(&capture, take_rest);
	live_rings_free(&capture.rings);
	/* A flight recorder may have joined meanwhile. */
	read_at(file->descriptor, 0, &later, sizeof later);
	header->flags |= later.flags;
	scan->is_segmented |= later.version >= LUGE_FORMAT_SEGMENTED;
	return live_copy_finish(&capture.copy);
}
