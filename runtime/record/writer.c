#include "runtime/record/writer.h"

#include "runtime/thread.h"

#include <unistd.h>

/* A trampoline that a signal handler interrupted may still hold an address in the arena, so it is
 * never given back. One that is outgrown is at most half of the next. */
static bool reset_arena(struct luge_arena *arena, size_t wanted)
{
	if (arena->used)
		luge_unmap_to_blank(arena->start, arena->size);
	arena->used = 0;
	if (wanted <= arena->size)
		return true;

	const size_t size = wanted > 2 * arena->size ? wanted : 2 * arena->size;
	uint8_t *start = luge_os_allocate(size);

	if (start) {
		arena->start = start;
		arena->size = size;
	}
	return start;
}

struct luge_writer *luge_writer_attach(struct luge_recording *recording, size_t arena_size,
				       bool *is_fresh)
{
	struct luge_thread *thread = luge_thread_current();

	if (!thread)
		return NULL;

	struct luge_writer *writer = &thread->writers[recording->slot];

	*is_fresh = writer->serial != recording->serial;
	if (!*is_fresh)
		return writer;
	if (thread->armed == writer)
		thread->armed = NULL;
	writer->stored_info = NULL;
	if (!reset_arena(&writer->arena, arena_size))
		return NULL;
	writer->blocks = (struct luge_blocks){ 0 };
	writer->has_new_owner = true;
	writer->is_losing = false;
	atomic_store_explicit(&writer->serial, recording->serial, memory_order_release);
	return writer;
}

void luge_writer_new_stream(struct luge_writer *writer, struct luge_recording *recording)
{
	writer->stream =
		(struct luge_stream){ .info = {
					      .stream = luge_file_new_serial(&recording->file),
					      .pid = (uint32_t)getpid(),
					      .tid = luge_os_thread_id(),
				      }, .absences = recording->absences };
	writer->name_is_stale = true;
}

struct luge_stream_info *luge_writer_info(struct luge_thread *thread,
					  const struct luge_recording *recording)
{
	const struct luge_writer *writer = luge_writer_of(thread, recording);

	return writer && !writer->has_new_owner ? writer->stored_info : NULL;
}

void luge_writers_detach(const struct luge_recording *recording)
{
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		struct luge_writer *writer = &thread->writers[recording->slot];

		if (writer->arena.used)
			luge_unmap_to_blank(writer->arena.start, writer->arena.size);
		writer->arena.used = 0;
		writer->serial = 0;
	}
}
