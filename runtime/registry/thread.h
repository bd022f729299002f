/* What the runtime keeps for a thread. The records are never freed: a new thread takes over that of
 * one that has ended, buffers and all, so there are as many as threads have been alive at once. */
#ifndef LUGE_RUNTIME_REGISTRY_THREAD_H
#define LUGE_RUNTIME_REGISTRY_THREAD_H

#include "runtime/base/contract.h"
#include "runtime/port/os.h"

struct luge_thread {
	struct luge_thread *next;
	/* 0 while that is not known, which keeps the record from being taken over. */
	_Atomic uint32_t tid;
	_Atomic bool is_ending;
	pthread_t handle;
};

/* Finds one owner's state in any thread's record. */
struct luge_thread_key {
	size_t offset;
};

/* Before any thread has a record. A record that is taken over keeps its state. */
struct luge_thread_key luge_thread_key_create(size_t size);

/* Sled code. */
static inline void *luge_thread_state(const struct luge_thread *thread, struct luge_thread_key key)
{
	LUGE_ASSERT(key.offset);
	return (char *)thread + key.offset;
}

/* Both are called on the thread concerned. */
struct luge_thread_listener {
	/* It has been given this record, new or not. Guarded. */
	void (*begun)(struct luge_thread *thread);
	/* Its pthread destructors are running. Traced code may still follow. Not guarded. */
	void (*ending)(struct luge_thread *thread);
};

/* Once, before anything below. */
void luge_threads_init(struct luge_thread_listener listener);

/* Before the first luge_thread_current(). It takes a pthread key, so it waits until something is to
 * be recorded. Needs the runtime lock. */
void luge_threads_start(void);

/* The calling thread's, made if need be, or NULL if there is no memory. Must be guarded. */
struct luge_thread *luge_thread_current(void);

/* Calls `work` if the record's thread has gone, and keeps any new thread from taking the record
 * over meanwhile. Returns whether it did. */
bool luge_thread_visit_ended(struct luge_thread *thread, void (*work)(struct luge_thread *thread));

/* Follow `next` from here. Any thread may, at any time. */
struct luge_thread *luge_thread_first(void);

/* The pid of this process, which getpid() does not give in a child of vfork. */
uint32_t luge_process_id(void);

/* In the child of a fork. */
void luge_threads_forked(void);

#endif
