#include "runtime/xray/logs/thread_log.h"

#include "patcher/write/code.h"
#include "runtime/base/error.h"
#include "runtime/base/spin_lock.h"

#include <inttypes.h>

enum {
	/* For all the threads that are in mid-event together: a second or two. */
	MOST_NAPS = 20000,
	QUEUED_EVENTS = 1 << 17,
	QUEUE_WORDS = QUEUED_EVENTS * LUGE_QUEUED_WORDS(sizeof(struct luge_queued_xray_event)),
};

/* For all groups. */
static struct {
	_Atomic bool lock;            /* held to renew a lease and to collect */
	_Atomic uint32_t last_number; /* of a lease or a round */
} groups;

static uint32_t new_number(void)
{
	const uint32_t number = ++groups.last_number;

	return number ? number : ++groups.last_number;
}

void luge_log_group_init(struct luge_log_group *group)
{
	group->key = luge_thread_key_create(sizeof(struct luge_thread_log *));
}

static void new_round(struct luge_log_group *group)
{
	group->has_had_event = false;
	group->round = new_number();
	group->lease = new_number();
}

void luge_log_group_open(struct luge_log_group *group)
{
	luge_threads_start();
	group->is_inherited = false;
	new_round(group);
}

static struct luge_thread_log *log_in_round(const struct luge_log_group *group,
					    const struct luge_thread *thread)
{
	struct luge_thread_log *log = thread ? *luge_thread_log_of(group, thread) : NULL;

	return log && luge_log_group_is_open(group) && log->round == group->round ? log : NULL;
}

struct draining {
	const struct luge_log_group *group;
	struct luge_thread_log *log;
};

static void handle_queued(void *context, const void *item)
{
	const struct draining *draining = context;
	const struct luge_queued_xray_event *queued = item;
	struct luge_xray_event event = queued->event;

	event.bytes = event.bytes ? queued + 1 : NULL;
	draining->group->work(draining->log, &event,
			      luge_thread_log_time(draining->log, queued->ticks));
}

static void drain(const struct luge_log_group *group, struct luge_thread_log *log)
{
	luge_signal_queue_drain(&log->queue, handle_queued, &(struct draining){ group, log });
}

void luge_thread_log_drain(void *context, struct luge_guard *guard)
{
	struct luge_log_group *group = context;
	struct luge_thread_log *log = luge_thread_log_own(group);

	(void)guard;
	if (log && luge_thread_log_enter(group, log, 0)) {
		drain(group, log);
		luge_thread_log_leave(log);
	}
}

static void collect(const struct luge_log_group *group, struct luge_thread_log *log, bool is_idle)
{
	if (is_idle)
		drain(group, log);
	group->collect(log, is_idle);
}

/* Returns whether the log is idle. Its thread's next event finds that its lease has run out, and
 * leaves the log alone. It does set the mark for the few instructions that this takes, so the event
 * of a signal handler that comes just then can be queued under the collector, and lost.
 *
 * The load is paired with the release in luge_thread_log_leave(). */
static bool wait_for(const struct luge_thread_log *log, unsigned *naps_left)
{
	for (; log->queue.busy; --*naps_left) {
		if (!luge_os_thread_is_alive(log->tid))
			return true;
		if (!*naps_left)
			return false;
		luge_nap();
	}
	return true;
}

void luge_log_group_collect(struct luge_log_group *group, unsigned how)
{
	const struct luge_thread *self = luge_os_local()->thread;
	unsigned naps_left = MOST_NAPS;

	luge_spin_lock(&groups.lock);
	if (luge_log_group_is_open(group)) {
		/* A thread marks its log and then reads the lease, with no fence between. This
		 * makes every thread pass one, so it sees the new lease or we see its mark. */
		group->lease = new_number();
		luge_code_fence_threads();
	}
	for (struct luge_thread *thread = luge_thread_first(); thread; thread = thread->next) {
		struct luge_thread_log *log = log_in_round(group, thread);

		if (log && thread == self && how & LUGE_COLLECT_LEAVING)
			log->queue.busy = 0;
		if (log)
			collect(group, log,
				thread == self ? !log->queue.busy : wait_for(log, &naps_left));
	}
	if (how & LUGE_COLLECT_CLOSE)
		group->lease = group->round = 0;
	luge_spin_unlock(&groups.lock);

	const uint64_t lost = atomic_exchange(&group->lost, 0);

	if (lost)
		luge_warn("the XRay log lacks %" PRIu64 " events: there was no memory for them",
			  lost);
}

void luge_log_group_collect_own(struct luge_log_group *group)
{
	if (!luge_log_group_is_open(group))
		return;
	luge_spin_lock(&groups.lock);

	struct luge_thread_log *log = log_in_round(group, luge_os_local()->thread);

	if (log)
		collect(group, log, true);
	luge_spin_unlock(&groups.lock);
}

static struct luge_thread_log *log_for(const struct luge_log_group *group,
				       const struct luge_thread *thread)
{
	struct luge_thread_log *log = *luge_thread_log_of(group, thread);

	if (log)
		return log;
	log = luge_os_allocate(group->log_size);
	if (log)
		log->queue.capacity = QUEUE_WORDS;
	*luge_thread_log_of(group, thread) = log;
	return log;
}

/* The log may have been left by an earlier round, or by a thread that has ended. */
static void renew(const struct luge_log_group *group, struct luge_thread_log *log, uint32_t owner)
{
	if (log->round != group->round || log->owner != owner) {
		if (log->round == group->round)
			collect(group, log, true);
		log->queue.busy = 0;
		luge_signal_queue_drain(&log->queue, NULL, NULL);
		log->owner = owner;
		log->tid = luge_os_thread_id();
		log->pid = luge_process_id();
		log->round = group->begin(log) ? group->round : 0;
		log->is_inherited = false;
	}
	log->lease = log->round ? group->lease : 0;
}

void luge_thread_log_renew(void *context, struct luge_guard *guard)
{
	struct luge_log_group *group = context;
	const struct luge_thread *thread = luge_thread_current();

	(void)guard;
	luge_spin_lock(&groups.lock);

	struct luge_thread_log *log =
		thread && luge_log_group_is_open(group) ? log_for(group, thread) : NULL;

	if (log) {
		renew(group, log, thread->tid);
		group->has_had_event = true;
	}
	luge_spin_unlock(&groups.lock);
}

void luge_log_group_forked(struct luge_log_group *group)
{
	struct luge_thread_log *own = log_in_round(group, luge_os_local()->thread);

	groups.lock = false;
	group->lost = 0;
	group->is_inherited = true;
	if (own)
		own->is_inherited = true;
	if (luge_log_group_is_open(group))
		new_round(group);
}
