#include "runtime/features/when/when.h"

#include "runtime/base/clock.h"
#include "runtime/features/when/hangs.h"
#include "runtime/features/when/timing.h"
#include "runtime/features/when/unwinding.h"
#include "runtime/features/when/watch.h"

static void init(void)
{
	luge_when.watches = luge_thread_key_create(LUGE_SLOTS * sizeof(struct luge_watch));
}

/* A trigger that has a function and never sees a call draws a warning from the reader. */
static void note_matches(struct luge_recording *recording)
{
	const struct luge_options *options = &recording->options;
	struct luge_directory *directory = luge_description_directory(&recording->description);
	uint32_t matched = 0;
	unsigned trigger = 0;

	for (uint32_t i = 0; i < options->pattern_count; i++)
		if (options->patterns[i].option == LUGE_OPTION_WHEN)
			matched |= (uint32_t)recording->matched[i] << ++trigger;
	if (!matched)
		return;
	/* Relaxed: the bits publish nothing. */
	if (directory)
		__atomic_fetch_or(&directory->shared->told.triggers_matched, matched,
				  __ATOMIC_RELAXED);
	luge_hook_unwinding();
}

static void set_triggers(struct luge_recording *recording)
{
	const struct luge_options *options = &recording->options;
	struct luge_triggers *triggers = &luge_when.triggers[recording->slot];
	const double ticks_per_ns = luge_clock_ticks_per_ns();
	size_t trigger = 0;

	for (uint32_t i = 0; i < options->pattern_count; i++)
		if (options->patterns[i].option == LUGE_OPTION_WHEN)
			triggers->thresholds[++trigger] =
				(uint64_t)((double)options->patterns[i].slower_than_ns *
					   ticks_per_ns);
	triggers->seen = 0;
	note_matches(recording);
}

static void image_loaded(const void *address)
{
	(void)address;
	for (size_t slot = 0; slot < LUGE_SLOTS; slot++)
		if (luge_recordings.slots[slot].is_open)
			note_matches(&luge_recordings.slots[slot]);
}

const struct luge_feature luge_when_feature = {
	.init = init,
	.chores = luge_hangs_check_if_due,
	.image_loaded = image_loaded,
	.recording_starting = set_triggers,
	.exiting = luge_hangs_check,
	.thread_ending = luge_when_all_unwound,
};
