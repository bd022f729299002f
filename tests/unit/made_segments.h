/* Writes a trace of version 2 for a test, on top of made_trace.h. */
#ifndef LUGE_TESTS_UNIT_MADE_SEGMENTS_H
#define LUGE_TESTS_UNIT_MADE_SEGMENTS_H

#include "tests/unit/made_trace.h"

#include <string.h>
#include <unistd.h>

enum { SEGMENT_SIZE = 8192, TOP = 0x70000000 };

/* Changes what has been written. A trace that is open on the file sees it too. */
static inline void made_patch(uint64_t offset, const void *bytes, size_t size)
{
	scratch_flush(made.out);
	ck_assert_int_eq(pwrite(fileno(made.out->stream), bytes, size, (off_t)offset), size);
}

#define MADE_SET(offset, type, field, value)                                            \
	made_patch((offset) + offsetof(type, field), &(type){ .field = (value) }.field, \
		   sizeof((type){ 0 }.field))

static inline uint64_t made_offset(void)
{
	return made.size ? made.size : sizeof(struct luge_file_header);
}

/* What is written up to made_end_segment() lies within it. Returns its offset. */
static inline uint64_t made_segment(enum luge_segment_content holds)
{
	const uint64_t offset = made_offset();
	struct luge_segment_chunk segment = { .chunk.type = LUGE_CHUNK_SEGMENT,
					      .generation = offset,
					      .holds = holds };

	writer_chunk(&made, &segment.chunk, sizeof segment, NULL, 0);
	MADE_SET(offset, struct luge_segment_chunk, chunk.size, SEGMENT_SIZE);
	made.block.live = holds == LUGE_SEGMENT_LIVE;
	return offset;
}

/* What is written between this and made_end_segment() is stale. */
static inline void made_end_of_use(uint64_t segment)
{
	writer_end_block(&made);
	MADE_SET(segment, struct luge_segment_chunk, used, (uint32_t)(made.size - segment));
}

static inline void made_pad_segment(uint64_t segment)
{
	writer_end_block(&made);
	for (; made.size < segment + SEGMENT_SIZE; made.size++)
		scratch_write(made.out, "\xa5", 1);
}

static inline void made_end_segment(uint64_t segment)
{
	made_end_of_use(segment);
	made_pad_segment(segment);
}

/* Ends a segment whose thread has gone on to another block at that time. */
static inline void made_leave_segment(uint64_t segment, uint64_t ns)
{
	made_end_segment(segment);
	MADE_SET(segment, struct luge_segment_chunk, last_ticks, ns);
}

/* A block is lost. */
static inline void made_gap(void)
{
	writer_end_block(&made);
	made.block.sequence++;
}

/* Its pid is its number. `options` is as in LUGE_OPTIONS. */
static inline void made_process(uint32_t number, uint32_t forked_from, const char *options)
{
	struct luge_process_chunk process = {
		.chunk = { .type = LUGE_CHUNK_PROCESS, .process = number },
		.pid = number,
		.forked_from = forked_from,
		.inherited_ids = forked_from ? FUNCTIONS + 1 : 0,
	};
	char texts[256];
	const int size = snprintf(texts, sizeof texts, "no-such-host%c%s%cmade", 0, options, 0);

	writer_chunk(&made, &process.chunk, sizeof process, texts, (size_t)size + 1);
}

/* Further records go to a new thread, whose tid is its stream. */
static inline void made_thread(uint32_t process, uint32_t stream)
{
	writer_end_block(&made);
	made.block.chunk.process = process;
	made.block.thread =
		(struct luge_stream_info){ .stream = stream, .pid = process, .tid = stream };
	made.block.sequence = 0;
}

static inline void made_finish_segmented(struct luge_file_header header)
{
	header.flags |= LUGE_FILE_RING;
	writer_finish(&made, header);
	MADE_SET(0, struct luge_file_header, version, LUGE_FORMAT_SEGMENTED);
}

/* The trace's warnings, each on a line, without the path. */
static inline const char *made_warnings(const struct trace *trace)
{
	static char text[4096];
	const char *path = trace->files->path;

	*text = '\0';
	for (size_t at = 0; at < trace->warning_count; at++) {
		const char *warning = trace->warnings[at];

		if (!strncmp(warning, path, strlen(path)))
			warning += strlen(path) + 1;
		snprintf(text + strlen(text), sizeof text - strlen(text), "%s\n", warning);
	}
	return text;
}

struct made_story {
	struct walker *walker;
	char text[4096];
};

#define MADE_TELL(story, ...)                           \
	snprintf((story)->text + strlen((story)->text), \
		 sizeof(story)->text - strlen((story)->text), __VA_ARGS__)

static inline void made_tell_enter(void *context, const struct trace_call *call, size_t depth)
{
	struct made_story *story = context;

	(void)depth;
	MADE_TELL(story, "%s%u@%d(", call_is_counted(call) ? "" : "~",
		  made_id(story->walker, call->function), (int)call->start_ns);
}

static inline void made_tell_leave(void *context, const struct trace_call *call, size_t depth)
{
	(void)depth;
	MADE_TELL((struct made_story *)context, ")%d%s ", (int)call->duration_ns,
		  call->flags & (CALL_LEFT | CALL_OPEN) ? "!" : "");
}

/* Each thread as "tid: calls", then the warnings. A call is "id@start(callees)duration", with ~ if
 * it is not counted and ! if it had no exit. Closes the walker. */
static inline const char *made_story(struct walker *walker)
{
	static struct made_story story;
	const struct trace_visitor visitor = { .context = &story,
					       .enter = made_tell_enter,
					       .leave = made_tell_leave };
	struct read_error error;

	story = (struct made_story){ .walker = walker };
	for (size_t thread = 0; thread < walker->trace->thread_count; thread++) {
		MADE_TELL(&story, "%u: ", walker->trace->threads[thread].tid);
		if (!trace_walk(walker, thread, &visitor, NULL, &error))
			made_fail(&error);
	}
	MADE_TELL(&story, "%s", made_warnings(walker->trace));
	made_close(walker);
	return story.text;
}

#endif
