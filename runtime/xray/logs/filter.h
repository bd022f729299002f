/* The duration and depth filters of xray-basic and xray-fdr. An entry waits on a stack until its
 * call is known to be kept, so a short call never reaches a buffer. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_FILTER_H
#define LUGE_RUNTIME_XRAY_LOGS_FILTER_H

#include "runtime/base/backoff.h"
#include "runtime/base/position.h"
#include "runtime/xray/logs/mode.h"

enum { LUGE_FILTER_DEPTH = 1 << 18 }; /* deeper calls are kept whatever they last */

struct luge_logged_event {
	uint64_t ticks;
	uint64_t argument;
	uint32_t packed_id;
	uint32_t position;
	uint8_t kind;
	bool has_argument;
};

struct luge_filter {
	uint64_t threshold; /* in ticks */
	uint32_t max_depth;
	uint32_t depth;
	uint32_t written;   /* the entries of this many calls, from the outermost, are logged */
	uint32_t inherited; /* this many began before a fork, and are the parent's to log */
	/* It grows up to LUGE_FILTER_DEPTH. Without memory, calls are kept as if they were deeper.
	 */
	uint32_t room;
	struct luge_logged_event *calls;
	struct luge_backoff backoff;
};

typedef void luge_filter_output(struct luge_thread_log *log, const struct luge_logged_event *event);

void luge_filter_begin(struct luge_filter *filter, const struct luge_thread_log *log,
		       uint64_t threshold_us, uint32_t max_depth);

/* Takes a filter. */
luge_side_work luge_filter_enlarge;

/* The rest is sled code. */

LUGE_INLINE bool luge_filter_make_room(struct luge_filter *filter)
{
	if (filter->room < LUGE_FILTER_DEPTH && luge_backoff_allows(&filter->backoff))
		luge_on_side_stack(luge_filter_enlarge, filter);
	return filter->depth < filter->room;
}

/* Logs the entries that are waiting. */
LUGE_INLINE void luge_filter_keep(struct luge_filter *filter, struct luge_thread_log *log,
				  luge_filter_output *output)
{
	while (filter->written < filter->depth && filter->written < filter->max_depth)
		output(log, &filter->calls[filter->written++]);
}

/* Ends the innermost call. Returns whether its entry is in the log. */
LUGE_INLINE bool luge_filter_pop(struct luge_filter *filter, struct luge_thread_log *log,
				 uint64_t ticks, luge_filter_output *output)
{
	const uint32_t index = filter->depth - 1;

	if (filter->written <= index && ticks - filter->calls[index].ticks >= filter->threshold)
		luge_filter_keep(filter, log, output);
	filter->depth = index;
	if (filter->written <= index)
		return false;
	filter->written = index;
	if (filter->inherited <= index)
		return true;
	filter->inherited = index;
	return false;
}

/* Whether an exit ends an outer call, and so shows that the thread has left the innermost one's
 * stack, as coroutines do. */
LUGE_INLINE bool luge_filter_was_left(const struct luge_filter *filter,
				      const struct luge_logged_event *exit)
{
	for (uint32_t i = 1; i <= filter->depth && i <= LUGE_CALLS_SEARCHED; i++) {
		const struct luge_logged_event *call = &filter->calls[filter->depth - i];

		if (call->position == exit->position && call->packed_id == exit->packed_id)
			return i > 1;
	}
	return false;
}

/* Whether the event shows that the innermost call was left without an exit. */
LUGE_INLINE bool luge_filter_is_stale(const struct luge_filter *filter,
				      const struct luge_logged_event *event, bool is_exit)
{
	const struct luge_positions calls = { &filter->calls->position, sizeof *filter->calls,
					      filter->depth };

	if (!is_exit)
		return luge_position_ends_call(calls, event->position);
	return luge_position_unwinds(calls, event->position - 1) ||
	       luge_filter_was_left(filter, event);
}

/* For an entry or an exit. As in LLVM, an entry that never has an exit is logged, and so is an exit
 * that had no entry. */
LUGE_INLINE void luge_filter_add(struct luge_filter *filter, struct luge_thread_log *log,
				 const struct luge_xray_event *given, uint64_t ticks,
				 luge_filter_output *output)
{
	const bool is_exit = given->kind == LUGE_SLED_EXIT || given->kind == LUGE_SLED_TAIL;
	const struct luge_logged_event event = {
		ticks,           given->value, given->packed_id,
		given->position, given->kind,  given->has_argument
	};

	while (filter->depth && luge_filter_is_stale(filter, &event, is_exit)) {
		luge_filter_keep(filter, log, output);
		luge_filter_pop(filter, log, ticks, output);
	}

	const uint32_t depth = filter->depth;

	if (!is_exit &&
	    (__builtin_expect(depth < filter->room, true) || luge_filter_make_room(filter))) {
		filter->calls[depth] = event;
		filter->depth = depth + 1;
		if (!filter->threshold && depth < filter->max_depth) {
			filter->written = depth + 1;
			output(log, &event);
		}
	} else if (is_exit && depth && filter->calls[depth - 1].packed_id == event.packed_id &&
		   (depth < filter->room || filter->calls[depth - 1].position == event.position)) {
		if (luge_filter_pop(filter, log, ticks, output))
			output(log, &event);
	} else if (depth < filter->max_depth) {
		luge_filter_keep(filter, log, output);
		output(log, &event);
	}
}

#endif
