/* What the runtime keeps for a thread. The records are never freed: a new thread takes over that of
 * one that has ended, buffers and all, so they number as many as threads have been alive at once.
 */
#ifndef LUGE_RUNTIME_THREAD_H
#define LUGE_RUNTIME_THREAD_H

#include "runtime/event/watch.h"
#include "runtime/os.h"
#include "runtime/record/writer.h"
#include "runtime/xray/options.h"

struct luge_thread {
	struct luge_thread *next;
	_Atomic uint32_t
		tid; /* 0 while that is not known, which keeps the record from being taken */
	_Atomic bool is_ending;
	pthread_t handle;
	struct luge_writer *armed; /* the one that the thread's cursor belongs to */
	struct luge_writer writers[LUGE_SLOTS];
	struct luge_watch watch;
	struct luge_lane *_Atomic lanes[LUGE_XRAY_MODES];
};

/* The thread's writer if it is set up for the recording, or NULL. Fit to run from a sled. Acquire,
 * paired with the release in luge_writer_attach(). */
static inline struct luge_writer *luge_writer_of(struct luge_thread *thread,
						 const struct luge_recording *recording)
{
	struct luge_writer *writer = thread ? &thread->writers[recording->slot] : NULL;

	return writer && atomic_load_explicit(&writer->serial, memory_order_acquire) ==
				       recording->serial
		       ? writer
		       : NULL;
}

/* Before the first luge_thread_current(), with the engine held. */
void luge_threads_init(void);

/* The calling thread's, made if need be, or NULL if there is no memory. Must be quiet. */
struct luge_thread *luge_thread_current(void);

/* Follow `next` from here. Any thread may, at any time. */
struct luge_thread *luge_thread_first(void);

/* The pid of this process, which getpid() does not give in a child of vfork. */
uint32_t luge_process_id(void);

void luge_threads_forked(void);

/* Puts the thread's new name in the trace. */
void luge_thread_renamed(pthread_t handle);

/* Notes in the recording that its live threads are alive now, and their names. */
void luge_threads_roll_call(struct luge_recording *recording);

#endif
