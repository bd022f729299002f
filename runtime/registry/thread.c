#include "runtime/registry/thread.h"

#include "runtime/base/contract.h"
#include "runtime/base/lock.h"
#include "runtime/registry/key.h"

#include <unistd.h>

/* A thread can end without saying so. So each new thread checks this many records, in turn. */
enum { CHECKS_FOR_EACH_THREAD = 4 };

static struct {
	struct luge_thread *_Atomic first;
	struct luge_thread *_Atomic next_to_check;
	size_t record_size;
	struct luge_thread_listener listener;
	bool has_started;
	uint32_t process_id;
	pthread_key_t ending_key;
	bool has_ending_key;
} threads = { .record_size = sizeof(struct luge_thread) };

struct luge_thread_key luge_thread_key_create(size_t size)
{
	LUGE_ASSERT(!threads.first);
	return (struct luge_thread_key){ luge_key_reserve(&threads.record_size, size) };
}

struct luge_thread *luge_thread_first(void)
{
	return threads.first;
}

uint32_t luge_process_id(void)
{
	return threads.process_id;
}

/* `is_ending` is only a hint: the record is taken over once the thread is seen to have gone. */
static void note_ending(void *argument)
{
	/* musl 1.2.3 calls this with whatever stack pointer a cancellation interrupted. A
	 * variable that needs more than the usual alignment has the compiler put that right. */
	_Alignas(32) struct luge_thread *volatile thread = argument;

	threads.listener.ending(thread);
	thread->is_ending = true;
}

void luge_threads_init(struct luge_thread_listener listener)
{
	threads.listener = listener;
}

void luge_threads_start(void)
{
	LUGE_ASSERT(luge_lock_is_held());
	if (threads.has_started)
		return;
	threads.has_started = true;
	threads.process_id = luge_os_process_id();
	if (pthread_key_create(&threads.ending_key, note_ending))
		return;
	/* The first event may come from inside malloc, so a key that would call it is no use. */
	threads.has_ending_key = luge_os_key_is_preallocated(threads.ending_key);
	if (!threads.has_ending_key)
		pthread_key_delete(threads.ending_key);
}

/* A record with the caller's own tid is that of an earlier thread, whose id has been reused. */
static bool take_over(struct luge_thread *thread, uint32_t own_tid)
{
	uint32_t tid = thread->tid;

	return tid && (tid == own_tid || !luge_os_thread_is_alive(tid)) &&
	       atomic_compare_exchange_strong(&thread->tid, &tid, 0);
}

bool luge_thread_visit_ended(struct luge_thread *thread, void (*work)(struct luge_thread *thread))
{
	uint32_t tid = thread->tid;

	if (!tid || luge_os_thread_is_alive(tid) ||
	    !atomic_compare_exchange_strong(&thread->tid, &tid, 0))
		return false;
	work(thread);
	thread->tid = tid;
	return true;
}

static struct luge_thread *find_ended(uint32_t own_tid)
{
	for (struct luge_thread *thread = threads.first; thread; thread = thread->next)
		if (thread->is_ending && take_over(thread, own_tid))
			return thread;
	for (int i = 0; threads.first && i < CHECKS_FOR_EACH_THREAD; i++) {
		struct luge_thread *thread = threads.next_to_check;

		thread = thread ? thread : threads.first;
		threads.next_to_check = thread->next;
		if (take_over(thread, own_tid))
			return thread;
	}
	return NULL;
}

static struct luge_thread *new_record(void)
{
	struct luge_thread *thread = luge_os_allocate(threads.record_size);

	if (!thread)
		return NULL;
	thread->next = threads.first;
	while (!atomic_compare_exchange_weak(&threads.first, &thread->next, thread))
		continue;
	return thread;
}

struct luge_thread *luge_thread_current(void)
{
	struct luge_local *local = luge_os_local();

	LUGE_ASSERT(luge_is_guarded());
	if (local->thread)
		return local->thread;

	/* In a child of vfork the record is for the parent's thread, whose id we cannot ask for. */
	const bool in_child = luge_os_process_id() != threads.process_id;
	const uint32_t tid = in_child ? 0 : luge_os_thread_id();
	struct luge_thread *thread = in_child ? NULL : find_ended(tid);

	if (!thread && !(thread = new_record()))
		return NULL;
	threads.listener.begun(thread);
	thread->handle = pthread_self();
	thread->is_ending = false;
	thread->tid = tid;
	local->vforking |= in_child;
	local->thread = thread;
	if (threads.has_ending_key)
		pthread_setspecific(threads.ending_key, thread);
	return thread;
}

void luge_threads_forked(void)
{
	struct luge_local *local = luge_os_local();

	if (threads.has_started)
		threads.process_id = luge_os_process_id();
	for (struct luge_thread *thread = threads.first; thread; thread = thread->next)
		thread->is_ending = thread != local->thread;
	if (local->thread)
		local->thread->tid = luge_os_thread_id();
}
