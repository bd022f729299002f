#include "runtime/features/budget/coarsen.h"

#include "runtime/features/budget/batch.h"
#include "runtime/features/budget/verdict.h"
#include "runtime/record/ticker.h"

/* Events say for themselves that they are coarse, but a profile cannot. Takes the recording, and
 * needs the modules held, as does the next. */
static void coarsen_picked(void *context)
{
	struct luge_recording *recording = context;
	struct luge_batch batch = { .log = { .recording = recording, .state = LUGE_SWITCH_COARSE },
				    .is_unlogged = !recording->options.profile };

	LUGE_EACH_MODULE_COSTS (costs, recording) {
		LUGE_EACH_FUNCTION (index, &costs->to_coarsen) {
			if (costs->module->is_loaded &&
			    !(*luge_use_of(costs, recording->slot, index) &
			      (LUGE_USE_COARSE | LUGE_USE_PROTECTED))) {
				luge_batch_toggle(&batch, costs, index, LUGE_USE_COARSE);
				luge_function_set_add(&costs->coarsened, index);
			}
			luge_function_set_remove(&costs->to_coarsen, index);
		}
	}
	luge_batch_finish(&batch);
}

/* One that has been unpatched too stays coarse until it has been tried again. */
static bool has_served(const struct luge_module_costs *costs, uint32_t index, uint32_t now)
{
	return costs->module->is_loaded && !luge_function_set_has(&costs->throttled, index) &&
	       !luge_verdict_left(costs->functions[index].coarse_verdict, now);
}

static void restore_served(void *context)
{
	struct luge_recording *recording = context;
	struct luge_batch batch = { .log = { .recording = recording, .state = LUGE_SWITCH_RESUMED },
				    .is_unlogged = true };
	const uint32_t now = luge_verdict_now();

	LUGE_EACH_MODULE_COSTS (costs, recording) {
		LUGE_EACH_FUNCTION (index, &costs->coarsened) {
			if (!has_served(costs, index, now))
				continue;
			/* luge_patch() may have taken it over, or its module have come back. */
			if (*luge_use_of(costs, recording->slot, index) & LUGE_USE_COARSE)
				luge_batch_toggle(&batch, costs, index, LUGE_USE_COARSE);
			luge_function_set_remove(&costs->coarsened, index);
		}
	}
	luge_batch_finish(&batch);
}

void luge_coarsen(struct luge_recording *recording)
{
	LUGE_EACH_MODULE_COSTS (costs, recording) {
		if (luge_function_set_next(&costs->to_coarsen, 0) != LUGE_NO_FUNCTION) {
			luge_modules_hold(NULL, coarsen_picked, recording);
			luge_ticker_expect();
			return;
		}
	}
}

void luge_coarsen_retry(struct luge_recording *recording)
{
	const uint32_t now = luge_verdict_now();

	LUGE_EACH_MODULE_COSTS (costs, recording) {
		LUGE_EACH_FUNCTION (index, &costs->coarsened) {
			if (has_served(costs, index, now)) {
				luge_modules_hold(NULL, restore_served, recording);
				return;
			}
		}
	}
}
