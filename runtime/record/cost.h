/* What an event costs on this machine. */
#ifndef LUGE_RUNTIME_RECORD_COST_H
#define LUGE_RUNTIME_RECORD_COST_H

#include "runtime/record/recording.h"

/* In picoseconds, with no refill; 0 if unknown. */
struct luge_event_costs {
	uint32_t exact_ps;
	uint32_t coarse_ps;
};

/* Times the trampolines, which takes some microseconds. Needs the runtime lock. */
struct luge_event_costs luge_event_costs(const struct luge_sink *sink);

#endif
