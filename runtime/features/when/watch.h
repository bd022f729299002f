/* The calls that `when` is timing, for one thread and one recording. All is sled code. */
#ifndef LUGE_RUNTIME_FEATURES_WHEN_WATCH_H
#define LUGE_RUNTIME_FEATURES_WHEN_WATCH_H

#include "runtime/record/recording.h"
#include "runtime/registry/thread.h"

enum { LUGE_WATCHED_CALLS = 128 };

enum luge_watch_state {
	LUGE_WATCH_FREE,
	LUGE_WATCH_OPEN,    /* it is running, so another thread may report that it hangs */
	LUGE_WATCH_THROWN,  /* the latest exception may have left it */
	LUGE_WATCH_LEFT,    /* it is off the stack; a coroutine's may still come to its exit */
	LUGE_WATCH_CLOSING, /* its thread is seeing to it */
};

/* Calls are found by stack position, so coroutines and longjmp confuse no exit. */
struct luge_watched_call {
	uint64_t entered;
	uint64_t number; /* as a slow call, once it has been reported */
	uint32_t position;
	uint32_t id;
	uint32_t suspensions; /* the recording's at the entry, or one less if it was suspended */
	_Atomic uint8_t state;
	uint8_t trigger;
	uint8_t outer;         /* 1 + the watched call that was innermost at its entry, or 0 */
	uint8_t reported_bits; /* of its length, when it was last made an incident */
};

/* Only its thread changes it, but for the `number` and `reported_bits` of an open call.
 *
 * A call that is over its threshold changes hands under `lock`. One that is not needs none: its
 * thread changes the state before it reads the clock, and any other reads the clock first. */
struct luge_watch {
	/* Whose calls these are. */
	_Atomic uint64_t serial;
	_Atomic uint32_t tid;
	_Atomic bool lock;
	uint8_t innermost; /* 1 + a call, or 0 */
	struct luge_watched_call calls[LUGE_WATCHED_CALLS];
};

/* For one recording. */
struct luge_triggers {
	uint64_t thresholds[LUGE_MAX_TRIGGERS + 1]; /* in ticks, by trigger, from 1 */
	_Atomic uint32_t seen;                      /* as triggers_seen in the file */
};

struct luge_when {
	struct luge_thread_key watches; /* one for each slot */
	struct luge_triggers triggers[LUGE_SLOTS];
};

extern struct luge_when luge_when __attribute__((visibility("hidden")));

static inline struct luge_watch *luge_watch_of(const struct luge_thread *thread,
					       const struct luge_recording *recording)
{
	return (struct luge_watch *)luge_thread_state(thread, luge_when.watches) + recording->slot;
}

/* Whether its calls are those of that thread in this process, and not of an earlier owner. */
static inline bool luge_watch_is_current(const struct luge_watch *watch,
					 const struct luge_thread *thread,
					 const struct luge_recording *recording)
{
	return watch->serial == recording->serial && watch->tid == thread->tid;
}

/* An entry from before a break in tracing may be that of another call. */
static inline bool luge_watch_is_slow(const struct luge_recording *recording,
				      const struct luge_watched_call *call, uint64_t now)
{
	const uint64_t entered = call->entered;

	return now > entered &&
	       now - entered > luge_when.triggers[recording->slot].thresholds[call->trigger] &&
	       entered >= recording->watched_since;
}

/* The calling thread's, made current; NULL if the thread has no record. */
struct luge_watch *luge_watch_own(const struct luge_recording *recording);

/* The call that an exit ends, or NULL. */
struct luge_watched_call *luge_watch_find(struct luge_watch *watch, uint32_t id, uint32_t position);

/* Where a call at this position goes. It may be in use. */
struct luge_watched_call *luge_watch_place(struct luge_watch *watch, uint32_t position);

/* The innermost call that is still taken to be on the stack, or NULL. */
struct luge_watched_call *luge_watch_innermost(struct luge_watch *watch);

/* The one around it, or NULL. */
struct luge_watched_call *luge_watch_outer(struct luge_watch *watch,
					   const struct luge_watched_call *call);

static inline void luge_watch_set_innermost(struct luge_watch *watch,
					    const struct luge_watched_call *call)
{
	watch->innermost = call ? (uint8_t)(call - watch->calls + 1) : 0;
}

#endif
