#include "runtime/features/profile/profile.h"

#include "runtime/base/clock.h"
#include "runtime/record/ticker.h"

void luge_profile_grow(struct luge_calltree *tree, enum luge_calltree_need need)
{
	struct luge_profile_growth growth = { (struct luge_profile *)tree, need };

	if (!luge_backoff_allows(&growth.profile->backoffs[need]))
		return;

	const uint64_t since = luge_clock_ticks();

	luge_on_side_stack(luge_profile_make_room, &growth);
	tree->paused += luge_clock_ticks() - since;
}

void luge_profile_count_call(struct luge_calltree *tree, uint32_t id, uint64_t ticks)
{
	struct luge_profile *profile = (struct luge_profile *)tree;

	if (!luge_budget_count_call(&profile->calls_ended, id, ticks))
		return;

	const uint64_t since = luge_clock_ticks();

	luge_on_side_stack(luge_budget_consider, NULL);
	tree->paused += luge_clock_ticks() - since;
}

/* These two return how many events there was no room for. */

static unsigned drain(struct luge_profile *profile)
{
	if (!luge_signal_queue_has_items(&profile->queue))
		return 0;

	struct luge_profile_draining draining = { profile, 0 };

	luge_on_side_stack(luge_profile_drain, &draining);
	return draining.lost;
}

void luge_profile_catch_up(struct luge_profile *profile)
{
	struct luge_recording *recording = luge_recordings.active;
	const unsigned lost = drain(profile);

	if (lost && recording)
		luge_recording_count_lost(recording, &recording->file.header->lost, lost);
}

__attribute__((flatten)) void luge_profile_finish_exit(struct luge_profile *profile, uint32_t id,
						       uint64_t ticks)
{
	luge_profile_count_call(&profile->tree, id, ticks);
	/* Relaxed: no other thread reads the mark. */
	luge_signal_queue_mark(&profile->queue, 0, memory_order_relaxed);
	luge_profile_catch_up(profile);
}

static void add_wait(struct luge_profile *profile, const struct luge_wait *wait, uint64_t ticks)
{
	const struct luge_waits *waits = &profile->writer->waits;
	const uint64_t blocked = luge_wait_ticks(waits, wait, wait->blocked_ns);
	const uint64_t preempted = luge_wait_ticks(waits, wait, wait->preempted_ns);
	struct luge_profile_chunk *part = profile->first_part;

	part->unplaced_ticks +=
		luge_calltree_add_wait(&profile->tree, LUGE_ID_BLOCKED, blocked, ticks);
	part->unplaced_ticks +=
		luge_calltree_add_wait(&profile->tree, LUGE_ID_PREEMPTED, preempted, ticks);
	part->estimated_ticks += wait->is_estimate ? preempted : 0;
	luge_calltree_add_sampled(&profile->tree, luge_wait_ticks(waits, wait, wait->sampled_ns),
				  ticks);
}

/* The marks are relaxed: no other thread reads them. */
static unsigned add(struct luge_profile *profile, uint32_t tag, uint32_t position, uint64_t ticks,
		    const struct luge_wait *wait)
{
	struct luge_signal_queue *queue = &profile->queue;

	if (luge_signal_queue_is_marked(queue) && luge_signal_queue_interrupts(queue, position)) {
		const struct luge_profile_event event = { ticks, tag, position };

		return !luge_signal_queue_push(queue, &event, sizeof event, NULL, 0);
	}

	/* What is queued by now came earlier, from a handler that interrupted the last event. */
	unsigned lost = drain(profile);

	luge_signal_queue_mark(queue, luge_busy_mark(position), memory_order_relaxed);
	if (ticks && luge_wait_words(wait))
		add_wait(profile, wait, ticks);
	lost += luge_calltree_add(&profile->tree, tag & 3, luge_tag_id(tag), position, ticks);
	luge_signal_queue_mark(queue, 0, memory_order_relaxed);
	return lost + drain(profile);
}

/* The calling thread's, if it has a tree that is its own. Relaxed: the generation is 0 only in a
 * child that this very thread has forked. */
__attribute__((always_inline)) static inline struct luge_profile *
ready_profile(const struct luge_recording *recording)
{
	const struct luge_thread *thread = luge_os_local()->thread;
	const struct luge_writer *writer = luge_writer_of(thread, recording);

	if (!writer || writer->has_new_owner ||
	    !atomic_load_explicit(&luge_hot.generation, memory_order_relaxed))
		return NULL;

	struct luge_profile *profile = luge_profile_of(thread, recording);

	return profile->tree.count ? profile : NULL;
}

/* A thread that found no room waits a while before it tries again, unless it has forked since. */
static bool may_attach(const struct luge_recording *recording)
{
	const struct luge_thread *thread = luge_os_local()->thread;

	if (!thread)
		return luge_backoff_allows(&luge_profile_newcomers);

	const struct luge_writer *writer = luge_writer_of(thread, recording);
	const struct luge_profile *profile = luge_profile_of(thread, recording);

	return !writer || writer->has_new_owner || !luge_hot.generation ||
	       luge_backoff_allows(&profile->backoffs[LUGE_CALLTREE_MORE_NODES]);
}

__attribute__((noinline)) static struct luge_profile *attach(struct luge_recording *recording)
{
	if (may_attach(recording))
		luge_on_side_stack(luge_profile_attach, recording);
	return ready_profile(recording);
}

static void note_lateness(const struct luge_profile *profile, uint32_t late_us)
{
	struct luge_profile_chunk *part = profile->first_part;

	part->late_ticks += late_us != 0;
	if (late_us > part->longest_late_us)
		part->longest_late_us = late_us;
}

/* Lets the thread's next events take the short way of step.h, if this is still its profile once
 * the tick and the generation have been read. Returns whether this event must read the clock. */
static bool open_short_way(const struct luge_recording *recording, struct luge_profile *profile,
			   bool is_coarse)
{
	struct luge_local *local = luge_os_local();
	const uint32_t former = luge_tick_of(local);
	const uint32_t tick = luge_ticker_offer(local, is_coarse);
	const uint32_t generation = luge_hot.generation;

	/* In this order, so that a signal handler finds either no profile or all of this. */
	local->profile = NULL;
	if (luge_recordings.active != recording || ready_profile(recording) != profile)
		return true;
	profile->suspended_ticks = recording->suspended_ticks;
	luge_take_up_tick(local, tick);
	local->profile_generation = generation;
	local->profile = profile;
	if (tick != former)
		note_lateness(profile, luge_ticker_lateness_after(former));
	return !is_coarse || tick != former || tick == LUGE_NO_TICK;
}

/* Returns the time, or 0 for a coarse event that needs none. */
static uint64_t read_clock(const struct luge_recording *recording, struct luge_profile *profile,
			   bool is_coarse, struct luge_wait *wait)
{
	struct luge_waits *waits = &profile->writer->waits;
	uint64_t now = 0;

	if (profile->suspended_ticks != recording->suspended_ticks)
		waits->usage.wall_ns = 0;
	if (!is_coarse || luge_tick_of(luge_os_local()) != luge_hot.tick) {
		now = luge_clock_ticks();
		*wait = luge_waits_take(recording, waits, now, is_coarse);
	}

	const uint32_t former = luge_tick_of(luge_os_local());

	if (!open_short_way(recording, profile, is_coarse))
		return 0;

	const uint32_t tick = luge_tick_of(luge_os_local());

	if (now && tick != former && tick != LUGE_NO_TICK &&
	    luge_waits_weigh_tick(recording, waits, wait, former, now))
		profile->tree.sampled =
			profile->tree.depth ? luge_calltree_top(&profile->tree) : NULL;
	return (now && !wait->wall_ns ? now : luge_clock_ticks()) - recording->suspended_ticks;
}

static void take_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
		       /* NOLINTNEXTLINE(readability-non-const-parameter): a sink's signature */
		       uint64_t argument, uint32_t *refused)
{
	struct luge_profile *profile = ready_profile(recording);
	unsigned lost = 1;

	(void)argument;
	(void)refused;
	if (profile || (profile = attach(recording))) {
		struct luge_wait wait = { 0 };
		const uint64_t ticks = read_clock(recording, profile, tag & LUGE_TAG_COARSE, &wait);

		lost = add(profile, tag, position, ticks, &wait);
	} else {
		luge_recording_tell_lost(recording, tag);
	}
	if (lost)
		luge_recording_count_lost(recording, &recording->file.header->lost, lost);
}

const struct luge_sink luge_profile_sink = { .take = take_event,
					     .exact_route = LUGE_ROUTE_TREE,
					     .coarse_route = LUGE_ROUTE_COARSE_TREE,
					     .extra_cost = LUGE_TREE_EXTRA_COST };
