/* Fits a clock to one process's readings of the counter and the monotonic clock. */
#ifndef LUGE_READER_INDEX_CLOCK_FIT_H
#define LUGE_READER_INDEX_CLOCK_FIT_H

#include "reader/base/pool.h"
#include "reader/index/clock.h"

#include <stdbool.h>

struct clock_reading {
	uint64_t ticks;
	int64_t ns; /* since the start of the file, and within LATEST_NS of it */
	uint32_t process;
};

/* One process's, in the order of `ns`. */
struct clock_readings {
	struct clock_reading *all;
	size_t count;
};

struct clock_rate {
	double tick_ns;
	double baseline_ns; /* over which it was measured; 0 if it is unknown */
};

/* Drops the readings that are too close to the one before to tell anything. */
void clock_readings_thin(struct clock_readings *readings);

/* The rate between two readings; unknown if no counter could have it. */
struct clock_rate clock_rate_between(struct clock_reading from, struct clock_reading to);

/* The usual rate of thinned readings, leaving out where the counter jumped. */
struct clock_rate clock_rate_of(struct pool *pool, struct clock_readings readings);

/* `other` if that is the more exact and the two agree, or else `own`. */
struct clock_rate clock_rate_refine(struct clock_rate own, struct clock_rate other);

/* There must be a reading, and a rate above 0. Sets `*steps_back` if the counter did. */
struct trace_clock clock_fit(struct pool *pool, struct clock_readings readings, double tick_ns,
			     bool *steps_back);

#endif
