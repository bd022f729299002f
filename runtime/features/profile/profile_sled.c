#include "runtime/features/profile/profile.h"

#include "runtime/base/clock.h"
#include "runtime/features/budget/meter.h"

enum { CALLS_COUNTED_AT_ONCE = 1024 };

void luge_profile_grow(struct luge_calltree *tree)
{
	struct luge_profile *profile = (struct luge_profile *)tree;
	const uint64_t since = luge_clock_ticks();

	if (profile->writer->is_losing)
		return;
	luge_on_side_stack(luge_profile_add_part, profile);
	tree->paused += luge_clock_ticks() - since;
}

void luge_profile_count_call(struct luge_calltree *tree, uint32_t id, uint64_t ticks)
{
	struct luge_profile *profile = (struct luge_profile *)tree;

	luge_meter_count_call(id, ticks);
	if (++profile->calls_ended % CALLS_COUNTED_AT_ONCE == 0)
		luge_meter.events += 2 * (uint64_t)CALLS_COUNTED_AT_ONCE;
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

/* The marks are relaxed: no other thread reads them. */
static unsigned add(struct luge_profile *profile, uint32_t tag, uint32_t position, uint64_t ticks)
{
	struct luge_signal_queue *queue = &profile->queue;

	if (luge_signal_queue_is_marked(queue) && luge_signal_queue_interrupts(queue, position)) {
		const struct luge_profile_event event = { ticks, tag, position };

		return !luge_signal_queue_push(queue, &event, sizeof event, NULL, 0);
	}

	/* What is queued by now came earlier, from a handler that interrupted the last event. */
	unsigned lost = drain(profile);

	luge_signal_queue_mark(queue, luge_busy_mark(position), memory_order_relaxed);
	lost += luge_calltree_add(&profile->tree, tag & 3, luge_tag_id(tag), position, ticks);
	luge_signal_queue_mark(queue, 0, memory_order_relaxed);
	return lost + drain(profile);
}

static void take_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
		       /* NOLINTNEXTLINE(readability-non-const-parameter): a sink's signature */
		       uint64_t argument, uint32_t *refused)
{
	const struct luge_local *local = luge_os_local();
	const struct luge_writer *writer = luge_writer_of(local->thread, recording);
	unsigned lost = 1;

	(void)argument;
	(void)refused;
	/* Relaxed: the generation is 0 only in a child that this very thread has forked. */
	if (!writer || writer->has_new_owner ||
	    !atomic_load_explicit(&luge_hot.generation, memory_order_relaxed)) {
		luge_on_side_stack(luge_profile_attach, recording);
		writer = luge_writer_of(local->thread, recording);
	}

	struct luge_profile *profile = writer ? luge_profile_of(local->thread, recording) : NULL;

	if (profile && profile->tree.count) {
		const uint64_t now = luge_clock_ticks();

		lost = add(profile, tag, position, now - recording->suspended_ticks);
	}
	if (lost)
		luge_recording_count_lost(recording, &recording->file.header->lost, lost);
}

const struct luge_sink luge_profile_sink = { .take = take_event, .relative_cost = 2 };
