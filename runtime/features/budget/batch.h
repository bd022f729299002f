/* Functions near each other, which are logged and switched together. */
#ifndef LUGE_RUNTIME_FEATURES_BUDGET_BATCH_H
#define LUGE_RUNTIME_FEATURES_BUDGET_BATCH_H

#include "runtime/features/budget/meter.h"
#include "runtime/record/switch_log.h"

/* Start with `log.recording` and `log.state`. It needs the modules held. */
struct luge_batch {
	struct luge_switch_log log;
	bool is_unlogged;           /* for switches that the trace need not have */
	struct luge_module *module; /* NULL while there are none */
	uint32_t first;
	uint32_t end;
};

/* Flips that bit of the function's use. A module's functions come in rising order. */
void luge_batch_toggle(struct luge_batch *batch, const struct luge_module_costs *costs,
		       uint32_t index, uint8_t bit);

void luge_batch_finish(struct luge_batch *batch);

#endif
