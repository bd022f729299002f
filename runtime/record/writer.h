/* One thread's place in one recording. That thread changes it while guarded. Others touch only its
 * atomic fields, until the recording has ended. */
#ifndef LUGE_RUNTIME_RECORD_WRITER_H
#define LUGE_RUNTIME_RECORD_WRITER_H

#include "runtime/record/recording.h"
#include "runtime/record/waits.h"
#include "runtime/registry/thread.h"
#include "runtime/store/blocks.h"

struct luge_stream {
	struct luge_stream_info info;
	uint64_t sequence;    /* of its latest block */
	uint32_t suspensions; /* the recording's, when that block was begun */
};

struct luge_writer {
	_Atomic uint64_t serial; /* the recording's, while the rest is set up for it */
	struct luge_arena arena;
	struct luge_stream stream;
	struct luge_stream parent_stream;             /* waits while a child of vfork runs */
	struct luge_stream_info *_Atomic stored_info; /* where the file last names the thread */
	uint64_t named_at_ns;
	_Atomic bool name_is_stale;
	bool has_new_owner;   /* the thread that has it now is yet to store anything */
	bool is_losing;       /* nothing can be stored, so events are only counted */
	uint64_t retry_ticks; /* when it is next seen whether that still holds */
	struct luge_waits waits;
	struct luge_blocks blocks;
};

/* In each thread's record. */
struct luge_writers {
	struct luge_writer *armed; /* the one whose block the thread's cursor points into */
	struct luge_writer slots[LUGE_SLOTS];
};

extern struct luge_thread_key luge_writers_key __attribute__((visibility("hidden")));

/* Sled code, as is the next. */
static inline struct luge_writers *luge_writers_of(const struct luge_thread *thread)
{
	return luge_thread_state(thread, luge_writers_key);
}

/* The thread's writer if it is set up for the recording, or NULL. `thread` may be NULL. Acquire,
 * paired with the release in luge_writer_attach(): another thread then sees that set-up. */
static inline struct luge_writer *luge_writer_of(const struct luge_thread *thread,
						 const struct luge_recording *recording)
{
	if (!thread)
		return NULL;

	struct luge_writer *writer = &luge_writers_of(thread)->slots[recording->slot];
	const uint64_t serial = atomic_load_explicit(&writer->serial, memory_order_acquire);

	return serial == recording->serial ? writer : NULL;
}

/* Once. */
void luge_writers_init(void);

/* The record has gone to the calling thread, perhaps from one that has ended. */
void luge_writers_hand_over(struct luge_thread *thread);

/* Gives the calling thread's writer, set up afresh if it served another recording, as `*is_fresh`
 * then says. NULL if there is no memory. */
struct luge_writer *luge_writer_attach(struct luge_recording *recording, bool *is_fresh);

/* Begins a stream for the calling thread. */
void luge_writer_new_stream(struct luge_writer *writer, struct luge_recording *recording);

/* Lets go of the file in every thread, once the recording is inactive. Needs the lock. */
void luge_writers_detach(const struct luge_recording *recording);

#endif
