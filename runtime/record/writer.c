#include "runtime/record/writer.h"

#include "runtime/base/contract.h"
#include "runtime/base/lock.h"

#include <unistd.h>

struct luge_thread_key luge_writers_key;

void luge_writers_init(void)
{
	luge_writers_key = luge_thread_key_create(sizeof(struct luge_writers));
}

void luge_writers_hand_over(struct luge_thread *thread)
{
	struct luge_writers *writers = luge_writers_of(thread);

	for (size_t slot = 0; slot < LUGE_SLOTS; slot++) {
		writers->slots[slot].has_new_owner = true;
		writers->slots[slot].waits = (struct luge_waits){ 0 };
	}
	writers->armed = NULL;
}

struct luge_writer *luge_writer_attach(struct luge_recording *recording, bool *is_fresh)
{
	const struct luge_thread *thread = luge_thread_current();

	if (!thread)
		return NULL;

	struct luge_writers *writers = luge_writers_of(thread);
	struct luge_writer *writer = &writers->slots[recording->slot];

	*is_fresh = writer->serial != recording->serial;
	if (!*is_fresh)
		return writer;
	if (writers->armed == writer)
		writers->armed = NULL;
	writer->stored_info = NULL;
	luge_arena_blank(&writer->arena);
	writer->blocks = (struct luge_blocks){ .arena = &writer->arena,
					       .file = &recording->file,
					       .directory = &recording->description.directory,
					       .ring_size = recording->options.ring };
	writer->has_new_owner = true;
	writer->is_losing = false;
	writer->waits = (struct luge_waits){ 0 };
	/* Release, paired with the acquire in luge_writer_of(). */
	atomic_store_explicit(&writer->serial, recording->serial, memory_order_release);
	return writer;
}

void luge_writer_new_stream(struct luge_writer *writer, struct luge_recording *recording)
{
	const struct luge_stream_info info = { .stream = luge_file_new_serial(&recording->file),
					       .pid = luge_os_process_id(),
					       .tid = luge_os_thread_id() };

	writer->stream =
		(struct luge_stream){ .info = info, .suspensions = recording->suspensions };
	writer->name_is_stale = true;
}

void luge_writers_detach(const struct luge_recording *recording)
{
	LUGE_ASSERT(luge_lock_is_held() && luge_recordings.active != recording);
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		struct luge_writer *writer = &luge_writers_of(thread)->slots[recording->slot];

		luge_arena_blank(&writer->arena);
		writer->serial = 0;
	}
}
