#include "runtime/record/waits.h"

#include "runtime/base/clock.h"

static void configure(struct luge_recording *recording)
{
	if (recording->options.waits)
		recording->file_flags |= LUGE_FILE_WAITS;
}

static void recording_starting(struct luge_recording *recording)
{
	recording->shortest_period =
		recording->options.waits
			? 1 + (uint64_t)(LUGE_SHORTEST_PERIOD_NS * luge_clock_ticks_per_ns())
			: 0;
}

const struct luge_feature luge_waits_feature = { .configure = configure,
						 .recording_starting = recording_starting };
