#include "runtime/features/when/when.h"

#include "runtime/base/clock.h"
#include "runtime/record/writer.h"

enum { NS_BETWEEN_KEPT_CALLS = 1000000000 };

struct luge_when luge_when;

void luge_when_keep_history(void *context, struct luge_guard *guard)
{
	const uint64_t since = *(const uint64_t *)context;
	const struct luge_recording *recording = luge_recording_acquire();

	(void)guard;
	for (struct luge_thread *thread = luge_thread_first(); recording && thread;
	     thread = thread->next) {
		struct luge_writer *writer = luge_writer_of(thread, recording);

		if (writer)
			luge_blocks_keep_since(&writer->blocks, since);
	}
	luge_recording_release();
}

static void init(void)
{
	luge_when.calls =
		luge_thread_key_create(LUGE_WATCHED_CALLS * sizeof(struct luge_watched_call));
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
	triggers->interval = (uint64_t)(NS_BETWEEN_KEPT_CALLS * ticks_per_ns);
	triggers->earned_back_at = 0;
}

const struct luge_feature luge_when_feature = { .init = init, .recording_starting = set_triggers };
