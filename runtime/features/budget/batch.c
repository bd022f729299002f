#include "runtime/features/budget/batch.h"

#include "runtime/record/switching.h"

/* Passing over this many functions costs about as much as opening the code once more. */
enum { WIDEST_GAP = 2048 };

void luge_batch_finish(struct luge_batch *batch)
{
	luge_switch_log_flush(&batch->log);
	if (batch->module)
		luge_switch_functions(batch->module, batch->first, batch->end);
	batch->module = NULL;
}

void luge_batch_toggle(struct luge_batch *batch, const struct luge_module_costs *costs,
		       uint32_t index, uint8_t bit)
{
	if (batch->module != costs->module || index - batch->end > WIDEST_GAP) {
		luge_batch_finish(batch);
		batch->module = costs->module;
		batch->first = index;
	}
	batch->end = index + 1;
	*luge_use_of(costs, batch->log.recording->slot, index) ^= bit;
	if (!batch->is_unlogged)
		luge_switch_log_add(&batch->log, costs->module->unit.first_id + index);
}
