/* A thread log is what a built-in mode keeps for one thread, and a group is all of a mode's. A
 * round lasts from initialising the mode to finalising it.
 *
 * A thread uses its log without a lock, for as long as the log's lease is the group's. To collect
 * the logs, another thread changes the group's lease, and waits for those that are in mid-event.
 * A thread whose lease has run out renews it under a lock, which the collector holds meanwhile. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_THREAD_LOG_H
#define LUGE_RUNTIME_XRAY_LOGS_THREAD_LOG_H

#include "patcher/sled.h"
#include "runtime/base/clock.h"
#include "runtime/base/signal_queue.h"
#include "runtime/registry/thread.h"
#include "runtime/xray/handlers.h"

#define LUGE_INLINE static inline __attribute__((always_inline))

/* What a luge_builtin_handler was given. */
struct luge_xray_event {
	uint8_t kind; /* enum luge_sled_kind */
	bool has_argument;
	uint32_t position;
	union {
		uint32_t packed_id;
		uint32_t size; /* of a custom or typed event's bytes */
	};
	uint64_t value;
	const void *bytes;
};

/* An item of a log's queue. The event's bytes, if it has any, follow. */
struct luge_queued_xray_event {
	struct luge_xray_event event;
	uint64_t ticks;
};

/* Stands first in a struct of the mode's own, which starts out as zeros. */
struct luge_thread_log {
	struct luge_signal_queue queue; /* its mark also tells a collector to wait */
	_Atomic uint32_t lease;
	uint32_t owner; /* the `tid` in the thread's record, which is 0 in a child of vfork */
	uint32_t tid;
	uint32_t pid;
	uint32_t round;    /* that its content belongs to; 0 if it has none */
	bool is_inherited; /* the thread has forked, and this is the child */
	uint64_t last_ticks;
};

/* What a mode does with an event. One thread's come one at a time, and `ticks` never falls. Sled
 * code. */
typedef void luge_thread_log_work(struct luge_thread_log *log, const struct luge_xray_event *event,
				  uint64_t ticks);

struct luge_log_group {
	_Atomic uint32_t lease;     /* 0 while the mode takes no events */
	_Atomic uint32_t round;     /* new each time that the mode is initialised, and in a child */
	struct luge_thread_key key; /* a pointer to the thread's log */
	_Atomic uint64_t lost;
	_Atomic bool has_had_event; /* in this round */
	bool is_inherited;          /* the round began with a fork */

	/* The mode sets the rest. */
	size_t log_size;
	/* Readies a log for a round, dropping whatever it holds. Returns false without memory. */
	bool (*begin)(struct luge_thread_log *log);
	luge_thread_log_work *work;
	/* Moves all that a log holds to the mode's output. `is_idle` is false if its thread is held
	 * up in mid-event, and the log may then only be read. */
	void (*collect)(struct luge_thread_log *log, bool is_idle);
};

/* Whether the mode takes events. */
static inline bool luge_log_group_is_open(const struct luge_log_group *group)
{
	return group->lease;
}

/* Once, as the runtime is prepared. */
void luge_log_group_init(struct luge_log_group *group);

/* The next functions must be guarded. */

/* Begins a round. Needs the runtime lock. */
void luge_log_group_open(struct luge_log_group *group);

enum luge_collection {
	LUGE_COLLECT_CLOSE = 1, /* the round ends */
	/* The process is ending, so an event that the caller interrupted will never go on. */
	LUGE_COLLECT_LEAVING = 2,
};

/* Collects every log of the round, while their threads wait. */
void luge_log_group_collect(struct luge_log_group *group, unsigned how);

/* Collects the calling thread's. */
void luge_log_group_collect_own(struct luge_log_group *group);

/* In the child of a fork: what the logs hold is the parent's to write. */
void luge_log_group_forked(struct luge_log_group *group);

/* Both take a group. The first gives the calling thread a log and a lease, if it can. The second
 * handles the events in its queue. */
luge_side_work luge_thread_log_renew;
luge_side_work luge_thread_log_drain;

/* The rest is sled code, and inline so that each mode's handler is one function. */

LUGE_INLINE struct luge_thread_log *_Atomic *luge_thread_log_of(const struct luge_log_group *group,
								const struct luge_thread *thread)
{
	return luge_thread_state(thread, group->key);
}

/* The calling thread's, unless it has none or has yet to take it over. Relaxed: only this thread
 * writes any of it, and the generation is 0 only in a child that this thread has forked. */
LUGE_INLINE struct luge_thread_log *luge_thread_log_own(const struct luge_log_group *group)
{
	const struct luge_thread *thread = luge_os_local()->thread;
	struct luge_thread_log *log =
		thread ? atomic_load_explicit(luge_thread_log_of(group, thread),
					      memory_order_relaxed)
		       : NULL;

	return log && log->owner == atomic_load_explicit(&thread->tid, memory_order_relaxed) &&
			       atomic_load_explicit(&luge_hot.generation, memory_order_relaxed)
		       ? log
		       : NULL;
}

/* Release, paired with the load in wait_for() of thread_log.c: the collector then sees what the
 * event wrote. */
LUGE_INLINE void luge_thread_log_leave(struct luge_thread_log *log)
{
	luge_signal_queue_mark(&log->queue, 0, memory_order_release);
}

/* Marks the log as busy, unless its lease has run out. The loads are relaxed, since the collector
 * supplies the fence between them and the mark: see luge_log_group_collect(). */
LUGE_INLINE bool luge_thread_log_enter(struct luge_log_group *group, struct luge_thread_log *log,
				       uint32_t position)
{
	luge_signal_queue_mark(&log->queue, luge_busy_mark(position), memory_order_release);

	const uint32_t lease = atomic_load_explicit(&group->lease, memory_order_relaxed);

	if (lease && atomic_load_explicit(&log->lease, memory_order_relaxed) == lease)
		return true;
	luge_thread_log_leave(log);
	return false;
}

LUGE_INLINE void luge_thread_log_catch_up(struct luge_log_group *group,
					  const struct luge_thread_log *log)
{
	if (luge_signal_queue_has_items(&log->queue))
		luge_on_side_stack(luge_thread_log_drain, group);
}

/* Keeps the log's time from falling, as it would where a queued event comes late. */
LUGE_INLINE uint64_t luge_thread_log_time(struct luge_thread_log *log, uint64_t ticks)
{
	return log->last_ticks = ticks > log->last_ticks ? ticks : log->last_ticks;
}

/* Everything that is not the usual case. */
void luge_thread_log_handle_slowly(uint32_t kind, uint32_t position, uint32_t number,
				   uint64_t value, const void *bytes, struct luge_log_group *group);

/* The body of a mode's luge_builtin_handler. `work` is the group's, named so that it is inlined. */
LUGE_INLINE void luge_thread_log_handle(uint32_t kind, uint32_t position, uint32_t number,
					uint64_t value, const void *bytes,
					struct luge_log_group *group, luge_thread_log_work *work)
{
	struct luge_thread_log *log = kind <= LUGE_SLED_TAIL ? luge_thread_log_own(group) : NULL;

	if (!log || luge_signal_queue_is_marked(&log->queue) ||
	    luge_signal_queue_has_items(&log->queue) ||
	    !luge_thread_log_enter(group, log, position)) {
		luge_thread_log_handle_slowly(kind, position, number, value, bytes, group);
		return;
	}

	const struct luge_xray_event event = { .kind = (uint8_t)kind,
					       .position = position,
					       .packed_id = number };

	work(log, &event, luge_thread_log_time(log, luge_clock_ticks()));
	luge_thread_log_leave(log);
	luge_thread_log_catch_up(group, log);
}

#endif
