/* One thread's place in one recording. Only that thread changes it, quietly. */
#ifndef LUGE_RUNTIME_RECORD_WRITER_H
#define LUGE_RUNTIME_RECORD_WRITER_H

#include "runtime/event/calltree.h"
#include "runtime/record/blocks.h"
#include "runtime/record/recording.h"

struct luge_thread;

struct luge_stream {
	struct luge_stream_info info;
	uint64_t sequence;
	uint32_t absences; /* the recording's, when the last block was begun */
};

struct luge_writer {
	/* The recording's, while the rest is set up for it. Stored with release, for the threads
	 * that look at the blocks. */
	_Atomic uint64_t serial;
	struct luge_arena arena;
	struct luge_stream stream;
	struct luge_stream parent_stream;             /* waits while a child of vfork runs */
	struct luge_stream_info *_Atomic stored_info; /* where the file last names the thread */
	uint64_t named_at_ns;
	_Atomic bool name_is_stale;
	bool has_new_owner;
	bool is_losing; /* nothing more can be stored, so events are only counted */
	struct luge_blocks blocks;
	struct luge_calltree tree;
};

/* Gives the calling thread's writer, set up afresh if it served another recording, as `*is_fresh`
 * then says. `arena_size` is the address space that the mode needs. NULL if there is no memory. */
struct luge_writer *luge_writer_attach(struct luge_recording *recording, size_t arena_size,
				       bool *is_fresh);

/* Begins a stream for the calling thread. */
void luge_writer_new_stream(struct luge_writer *writer, struct luge_recording *recording);

/* Where the file names the thread, or NULL. The recording must be kept open meanwhile. */
struct luge_stream_info *luge_writer_info(struct luge_thread *thread,
					  const struct luge_recording *recording);

/* Lets go of the file in every thread, once the recording is inactive. */
void luge_writers_detach(const struct luge_recording *recording);

#endif
