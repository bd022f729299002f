/* What an event costs on this machine. */
#ifndef LUGE_RUNTIME_MODES_COST_H
#define LUGE_RUNTIME_MODES_COST_H

#include "common/options.h"

/* In picoseconds, refills left out; 0 if the trampolines cannot be used. It takes some
 * microseconds, and needs the engine's lock. */
uint32_t luge_event_cost_ps(const struct luge_options *options);

#endif
