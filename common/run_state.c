#include "common/run_state.h"

#include "common/format.h"
#include "common/segments.h"
#include "common/writer_probe.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum { MOST_STEPS = 4096, MOST_PROCESSES = 64, TAIL_SIZE = 64 << 10 };

/* The processes that have no note of their end, as far as a walk of bounded length shows. */
struct census {
	struct {
		uint32_t number;
		uint32_t pid;
	} open[MOST_PROCESSES];
	size_t count;
	/* While the walk is inside a segment: where its chunks end, and where it does. */
	uint64_t used_end;
	uint64_t segment_end;
};

union chunk_start {
	struct luge_chunk chunk;
	struct luge_process_chunk process;
	struct luge_note_chunk note;
	struct luge_segment_chunk segment;
	char bytes[LUGE_CHUNK_ALIGN];
};

/* A snapshot describes the processes of its source, which do not write to it. */
static bool read_start(int fd, struct luge_file_start *start)
{
	*start = (struct luge_file_start){ 0 };
	return pread(fd, start, sizeof *start, 0) >= (ssize_t)sizeof start->header &&
	       !memcmp(start->header.magic, LUGE_MAGIC, sizeof start->header.magic) &&
	       !(start->header.flags & LUGE_FILE_SNAPSHOT);
}

/* The first release neither counts its processes nor takes the lock. */
static bool is_counted(const struct luge_file_start *start)
{
	return start->run.chunk.type == LUGE_CHUNK_RUN && start->run.begun;
}

static void strike(struct census *census, uint32_t number, uint32_t pid)
{
	for (size_t i = census->count; i--;)
		if (census->open[i].number == number || census->open[i].pid == pid)
			census->open[i] = census->open[--census->count];
}

/* Returns where the next chunk may be. */
static uint64_t visit(struct census *census, int fd, uint64_t at)
{
	union chunk_start found = { .bytes = { 0 } };
	const struct luge_chunk *chunk = &found.chunk;

	if (pread(fd, &found, sizeof found, (off_t)at) <= 0 || chunk->magic != LUGE_CHUNK_MAGIC ||
	    chunk->size < sizeof *chunk)
		return at + LUGE_CHUNK_ALIGN;
	if (chunk->type == LUGE_CHUNK_NOTE && found.note.kind == LUGE_NOTE_ENDED)
		strike(census, chunk->process, 0);
	if (chunk->type == LUGE_CHUNK_PROCESS && (pid_t)found.process.pid > 0) {
		/* An earlier one with this pid has called exec. */
		strike(census, 0, found.process.pid);
		if (census->count < MOST_PROCESSES) {
			census->open[census->count].number = chunk->process;
			census->open[census->count++].pid = found.process.pid;
		}
	}
	if (chunk->type == LUGE_CHUNK_SEGMENT && !census->segment_end && found.segment.generation &&
	    found.segment.holds == LUGE_SEGMENT_DESCRIPTIONS) {
		census->used_end = at + found.segment.used;
		census->segment_end = at + chunk->size;
		return at + sizeof found.segment;
	}
	return (at + chunk->size + LUGE_CHUNK_ALIGN - 1) & -(uint64_t)LUGE_CHUNK_ALIGN;
}

static uint64_t walk(struct census *census, int fd, uint64_t at, uint64_t end)
{
	for (int step = 0; at < end && step < MOST_STEPS; step++) {
		at = visit(census, fd, at);
		if (census->segment_end && at >= census->used_end) {
			at = census->segment_end;
			census->segment_end = 0;
		}
	}
	census->segment_end = 0;
	return at;
}

/* Of a long file this reads the start, where the first processes join, and the end. */
static void take_census(struct census *census, int fd, const struct luge_file_header *header)
{
	const uint64_t end = header->end;

	census->count = census->segment_end = 0;

	const uint64_t at = walk(census, fd, sizeof *header, end);

	if (at < end)
		walk(census, fd,
		     end - at > TAIL_SIZE ? (end - TAIL_SIZE) & -(uint64_t)LUGE_CHUNK_ALIGN : at,
		     end);
}

bool luge_trace_has_writer(int fd)
{
	const enum luge_lock_state lock = luge_trace_lock_state(fd);
	struct luge_file_start start;
	struct census census;

	if (lock == LUGE_LOCK_HELD)
		return true;
	if (!read_start(fd, &start) ||
	    (is_counted(&start) && (lock == LUGE_LOCK_FREE || start.run.begun == start.run.ended)))
		return false;
	take_census(&census, fd, &start.header);
	for (size_t i = 0; i < census.count; i++)
		if ((!kill((pid_t)census.open[i].pid, 0) || errno != ESRCH) &&
		    luge_process_may_map((pid_t)census.open[i].pid, fd))
			return true;
	return false;
}

bool luge_trace_run_died(int fd)
{
	struct luge_file_start start;
	struct census census;

	if (!read_start(fd, &start))
		return false;
	if (is_counted(&start))
		return start.run.begun > start.run.ended;
	take_census(&census, fd, &start.header);
	return census.count;
}
