#include "runtime/features/when/watch.h"

enum { WAYS = 8 }; /* the places in the table that one position can take */

struct luge_when luge_when;

/* A call that a child of fork has inherited is timed if the child leaves it. Most children never
 * do, and do not hang for all that. */
struct luge_watch *luge_watch_own(const struct luge_recording *recording)
{
	const struct luge_thread *thread = luge_os_local()->thread;
	struct luge_watch *watch = thread ? luge_watch_of(thread, recording) : NULL;

	if (!watch || luge_watch_is_current(watch, thread, recording))
		return watch;
	for (size_t i = 0; i < LUGE_WATCHED_CALLS; i++) {
		if (watch->calls[i].state == LUGE_WATCH_FREE)
			continue;
		watch->calls[i].state = LUGE_WATCH_LEFT;
		watch->calls[i].number = 0;
	}
	watch->innermost = 0;
	if (watch->serial != recording->serial)
		watch->lock = false;
	watch->tid = thread->tid;
	watch->serial = recording->serial;
	return watch;
}

static struct luge_watched_call *ways_for(struct luge_watch *watch, uint32_t position)
{
	const uint32_t set = (position * LUGE_POSITION_HASH >> 20) % (LUGE_WATCHED_CALLS / WAYS);

	return &watch->calls[(size_t)set * WAYS];
}

/* Relaxed, here and below: only this thread changes a state. */
static enum luge_watch_state state_of(const struct luge_watched_call *call)
{
	return atomic_load_explicit(&call->state, memory_order_relaxed);
}

struct luge_watched_call *luge_watch_find(struct luge_watch *watch, uint32_t id, uint32_t position)
{
	struct luge_watched_call *calls = ways_for(watch, position);

	for (struct luge_watched_call *call = calls; call < calls + WAYS; call++)
		if (call->position == position && call->id == id && state_of(call))
			return call;
	return NULL;
}

/* With no place free, the deepest call gives way: its callers take at least as long. */
static bool gives_way_sooner(const struct luge_watched_call *a, const struct luge_watched_call *b)
{
	static const uint8_t claims[] = { [LUGE_WATCH_LEFT] = 1,
					  [LUGE_WATCH_THROWN] = 2,
					  [LUGE_WATCH_OPEN] = 2,
					  [LUGE_WATCH_CLOSING] = 3 };

	if (claims[state_of(a)] != claims[state_of(b)])
		return claims[state_of(a)] < claims[state_of(b)];
	return state_of(a) && (int32_t)(a->position - b->position) < 0;
}

struct luge_watched_call *luge_watch_place(struct luge_watch *watch, uint32_t position)
{
	struct luge_watched_call *calls = ways_for(watch, position);
	struct luge_watched_call *chosen = calls;

	for (struct luge_watched_call *call = calls; call < calls + WAYS; call++) {
		if (call->position == position)
			return call;
		if (gives_way_sooner(call, chosen))
			chosen = call;
	}
	return chosen;
}

static struct luge_watched_call *if_on_stack(struct luge_watch *watch, uint8_t link)
{
	struct luge_watched_call *call = link ? &watch->calls[link - 1] : NULL;

	return call && (state_of(call) == LUGE_WATCH_OPEN || state_of(call) == LUGE_WATCH_THROWN)
		       ? call
		       : NULL;
}

struct luge_watched_call *luge_watch_innermost(struct luge_watch *watch)
{
	return if_on_stack(watch, watch->innermost);
}

/* Its place may have gone to a later call. So the chain always leads back in time, and ends. */
struct luge_watched_call *luge_watch_outer(struct luge_watch *watch,
					   const struct luge_watched_call *call)
{
	struct luge_watched_call *outer = if_on_stack(watch, call->outer);

	return outer && outer->entered < call->entered ? outer : NULL;
}
