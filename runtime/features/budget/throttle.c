#include "runtime/features/budget/throttle.h"

#include "runtime/features/budget/batch.h"
#include "runtime/features/budget/board.h"
#include "runtime/features/budget/coarsen.h"
#include "runtime/features/budget/verdict.h"

/* Sequentially consistent: `is_expected` is cleared before the sets are read and set after they are
 * written, so no verdict is left waiting. */
static struct {
	_Atomic bool is_expected;
	_Atomic bool has_new_module;
	_Atomic uint32_t version; /* the board's, when it was last read */
} slots[LUGE_SLOTS];

static unsigned use_of(const struct luge_recording *recording,
		       const struct luge_module_costs *costs, uint32_t index)
{
	return *luge_use_of(costs, recording->slot, index);
}

static bool may_throttle(unsigned use)
{
	return luge_use_records(use) && !(use & LUGE_USE_PROTECTED);
}

/* Takes the recording. Needs the modules held, as does the next. */
static void unpatch_condemned(void *context)
{
	struct luge_recording *recording = context;
	struct luge_batch batch = { .log = { .recording = recording,
					     .state = LUGE_SWITCH_THROTTLED } };

	LUGE_EACH_MODULE_COSTS (costs, recording) {
		LUGE_EACH_FUNCTION (index, &costs->condemned) {
			if (costs->module->is_loaded &&
			    may_throttle(use_of(recording, costs, index))) {
				luge_batch_toggle(&batch, costs, index, LUGE_USE_THROTTLED);
				luge_function_set_add(&costs->throttled, index);
			}
			luge_function_set_remove(&costs->condemned, index);
		}
	}
	luge_batch_finish(&batch);
}

static bool has_served(const struct luge_module_costs *costs, uint32_t index, uint32_t now)
{
	return costs->module->is_loaded && !luge_verdict_left(costs->functions[index].verdict, now);
}

static void patch_served(void *context)
{
	struct luge_recording *recording = context;
	struct luge_batch batch = { .log = { .recording = recording,
					     .state = LUGE_SWITCH_RESUMED } };
	const uint32_t now = luge_verdict_now();

	LUGE_EACH_MODULE_COSTS (costs, recording) {
		LUGE_EACH_FUNCTION (index, &costs->throttled) {
			if (!has_served(costs, index, now))
				continue;
			/* luge_patch() or luge_unpatch() may have taken it over. */
			if (use_of(recording, costs, index) & LUGE_USE_THROTTLED)
				luge_batch_toggle(&batch, costs, index, LUGE_USE_THROTTLED);
			luge_function_set_remove(&costs->throttled, index);
		}
	}
	luge_batch_finish(&batch);
}

/* A function that is throttled already takes the verdict too. So when another process has tried it
 * again in vain, this one need not. */
static void adopt_verdicts(const struct luge_recording *recording, bool for_all_modules)
{
	const struct luge_board *board = luge_board_of(recording);
	const uint32_t now = luge_verdict_now();

	if (for_all_modules)
		slots[recording->slot].version = luge_board_version(board);
	slots[recording->slot].has_new_module = false;
	LUGE_EACH_MODULE_COSTS (costs, recording) {
		if (!for_all_modules && !costs->is_new)
			continue;
		costs->is_new = false;
		for (uint32_t place = 0; place < LUGE_BOARD_NOTES; place++) {
			uint32_t index;
			const uint32_t note =
				luge_board_note_at(board, place, costs->module, &index);

			if (!luge_verdict_left(note, now))
				continue;
			costs->functions[index].verdict = note;
			if (may_throttle(use_of(recording, costs, index)))
				luge_function_set_add(&costs->condemned, index);
		}
	}
}

void luge_throttle_expect(const struct luge_recording *recording)
{
	slots[recording->slot].is_expected = true;
}

static bool has_news(const struct luge_recording *recording)
{
	return slots[recording->slot].is_expected ||
	       slots[recording->slot].version != luge_board_version(luge_board_of(recording));
}

bool luge_throttle_is_due(const struct luge_recording *recording)
{
	return has_news(recording) || slots[recording->slot].has_new_module;
}

void luge_throttle(struct luge_recording *recording)
{
	const bool for_all_modules = has_news(recording);

	if (for_all_modules) {
		slots[recording->slot].is_expected = false;
		luge_coarsen(recording);
	} else if (!slots[recording->slot].has_new_module) {
		return;
	}
	adopt_verdicts(recording, for_all_modules);
	LUGE_EACH_MODULE_COSTS (costs, recording) {
		if (luge_function_set_next(&costs->condemned, 0) != LUGE_NO_FUNCTION) {
			luge_modules_hold(NULL, unpatch_condemned, recording);
			return;
		}
	}
}

void luge_throttle_start(struct luge_recording *recording)
{
	luge_meter_wipe(recording);
	for (struct luge_module *module = NULL; (module = luge_module_next(module));)
		luge_meter_add_module(recording, module);
	adopt_verdicts(recording, true);
	unpatch_condemned(recording);
}

void luge_throttle_add_module(const struct luge_recording *recording, struct luge_module *module)
{
	struct luge_module_costs *costs = luge_costs_of(module, recording->slot);

	luge_meter_add_module(recording, module);
	LUGE_EACH_FUNCTION (index, &costs->throttled)
		luge_function_set_add(&costs->condemned, index);
	costs->is_new = true;
	slots[recording->slot].has_new_module = true;
}

void luge_throttle_retry(struct luge_recording *recording)
{
	const uint32_t now = luge_verdict_now();

	LUGE_EACH_MODULE_COSTS (costs, recording) {
		LUGE_EACH_FUNCTION (index, &costs->throttled) {
			if (has_served(costs, index, now)) {
				luge_modules_hold(NULL, patch_served, recording);
				return;
			}
		}
	}
}

void luge_throttle_note_inherited(struct luge_recording *recording)
{
	struct luge_switch_log log = { .recording = recording, .state = LUGE_SWITCH_THROTTLED };

	LUGE_EACH_MODULE_COSTS (costs, recording)
		LUGE_EACH_FUNCTION (index, &costs->throttled)
			if (use_of(recording, costs, index) & LUGE_USE_THROTTLED)
				luge_switch_log_add(&log, costs->module->unit.first_id + index);
	luge_switch_log_flush(&log);
}
