#include "runtime/thread.h"

#include "runtime/clock.h"
#include "runtime/engine.h"
#include "runtime/event/append.h"
#include "runtime/xray/life.h"

#include <unistd.h>

/* Threads that did not say that they were ending are checked in turn, this many for each new one.
 */
enum { CHECKS_FOR_EACH_THREAD = 4 };

static struct luge_thread *_Atomic threads;
static struct luge_thread *_Atomic next_to_check;
static uint32_t process_id;
static pthread_key_t ending_key;
static bool has_ending_key;

struct luge_thread *luge_thread_first(void)
{
	return threads;
}

uint32_t luge_process_id(void)
{
	return process_id;
}

static void refresh_name(struct luge_thread *thread)
{
	const struct luge_recording *recording = luge_recording_acquire();
	struct luge_stream_info *info = recording ? luge_writer_info(thread, recording) : NULL;

	if (info) {
		luge_os_thread_name(thread->tid, info->name);
		thread->writers[recording->slot].name_is_stale = true;
	}
	luge_recording_release();
}

/* Only a hint: traced code may run after this, so the record is taken once the thread has gone. */
static void note_ending(void *argument)
{
	const struct luge_recording *recording = luge_recording_active;
	const struct luge_writer *writer =
		recording ? luge_writer_of(luge_os_local()->thread, recording) : NULL;
	struct luge_thread *thread = argument;
	struct luge_quiet quiet;

	/* After pthread_exit, nothing else shows that the open calls are over. */
	if (writer && !writer->is_losing)
		luge_append_record(LUGE_RECORD_THREAD_END, NULL, 0, NULL, 0);
	luge_quiet_begin(&quiet);
	luge_engine_notice_fork();
	refresh_name(thread);
	luge_xray_thread_ending();
	thread->is_ending = true;
	luge_quiet_end(&quiet);
}

void luge_thread_renamed(pthread_t handle)
{
	struct luge_quiet quiet;

	luge_quiet_begin(&quiet);
	luge_engine_notice_fork();
	for (struct luge_thread *thread = threads; thread; thread = thread->next)
		if (!thread->is_ending && pthread_equal(thread->handle, handle))
			refresh_name(thread);
	luge_quiet_end(&quiet);
}

void luge_threads_init(void)
{
	if (process_id)
		return;
	process_id = (uint32_t)getpid();
	/* The first event may come from inside malloc, so a key that would call it is no use. */
	if (pthread_key_create(&ending_key, note_ending))
		return;
	has_ending_key = luge_os_key_is_preallocated(ending_key);
	if (!has_ending_key)
		pthread_key_delete(ending_key);
}

static bool take_over(struct luge_thread *thread, uint32_t own_tid)
{
	uint32_t tid = thread->tid;

	return tid && (tid == own_tid || !luge_os_thread_is_alive(tid)) &&
	       atomic_compare_exchange_strong(&thread->tid, &tid, 0);
}

static struct luge_thread *find_ended(uint32_t own_tid)
{
	for (struct luge_thread *thread = threads; thread; thread = thread->next)
		if (thread->is_ending && take_over(thread, own_tid))
			return thread;
	for (int i = 0; threads && i < CHECKS_FOR_EACH_THREAD; i++) {
		struct luge_thread *thread = next_to_check;

		thread = thread ? thread : threads;
		next_to_check = thread->next;
		if (take_over(thread, own_tid))
			return thread;
	}
	return NULL;
}

static struct luge_thread *new_record(void)
{
	struct luge_thread *thread = luge_os_allocate(sizeof *thread);

	if (!thread)
		return NULL;
	thread->next = threads;
	while (!atomic_compare_exchange_weak(&threads, &thread->next, thread))
		continue;
	return thread;
}

struct luge_thread *luge_thread_current(void)
{
	struct luge_local *local = luge_os_local();

	if (local->thread)
		return local->thread;

	/* In a child of vfork the record is for the parent's thread, whose id we cannot ask for. */
	const bool in_child = (uint32_t)getpid() != process_id;
	const uint32_t tid = in_child ? 0 : luge_os_thread_id();
	struct luge_thread *thread = in_child ? NULL : find_ended(tid);

	if (!thread && !(thread = new_record()))
		return NULL;
	for (size_t slot = 0; slot < LUGE_SLOTS; slot++)
		thread->writers[slot].has_new_owner = true;
	thread->armed = NULL;
	thread->handle = pthread_self();
	thread->is_ending = false;
	thread->tid = tid;
	local->vforking |= in_child;
	local->thread = thread;
	if (has_ending_key)
		pthread_setspecific(ending_key, thread);
	return thread;
}

void luge_threads_forked(void)
{
	struct luge_local *local = luge_os_local();

	if (process_id)
		process_id = (uint32_t)getpid();
	for (struct luge_thread *thread = threads; thread; thread = thread->next)
		thread->is_ending = thread != local->thread;
	if (local->thread)
		local->thread->tid = luge_os_thread_id();
}

void luge_threads_roll_call(struct luge_recording *recording)
{
	const uint64_t now = luge_clock_ticks();

	for (struct luge_thread *thread = threads; thread; thread = thread->next) {
		struct luge_stream_info *info = luge_writer_info(thread, recording);
		const uint32_t tid = thread->tid;

		if (info && info->tid == tid && !thread->is_ending &&
		    luge_os_thread_is_alive(tid)) {
			luge_os_thread_name(tid, info->name);
			info->alive_ticks = now;
		}
	}
}
