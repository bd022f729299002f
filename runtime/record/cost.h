/* What an event costs on this machine. */
#ifndef LUGE_RUNTIME_RECORD_COST_H
#define LUGE_RUNTIME_RECORD_COST_H

#include "runtime/record/recording.h"

/* In picoseconds, refills left out; 0 if the trampolines cannot be used. It takes some
 * microseconds, and needs the runtime lock. */
uint32_t luge_event_cost_ps(const struct luge_sink *sink);

#endif
