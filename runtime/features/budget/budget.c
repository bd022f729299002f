#include "runtime/features/budget/budget.h"

#include "common/clock.h"
#include "runtime/base/lock.h"
#include "runtime/base/service.h"
#include "runtime/features/budget/board.h"
#include "runtime/features/budget/coarsen.h"
#include "runtime/features/budget/meter.h"
#include "runtime/features/budget/review.h"
#include "runtime/features/budget/throttle.h"
#include "runtime/record/ticker.h"
#include "runtime/record/writer.h"

#include <sched.h>

enum {
	MS = 1000000,
	/* The traced threads wake the budget's when it has work. It looks by itself only as often
	 * as the `chores` hook demands, since a pool of idle processes pays for every look. */
	PERIOD = 450 * MS,
	/* A forked child's control thread waits for the first chores. */
	FIRST_PERIOD = 100 * MS,
	BETWEEN_RETRIES = 900 * MS,
	/* A hundred calls, which cost less than reviewing them would. */
	FEW_WORDS = 100 * (LUGE_ENTRY_WORDS + LUGE_EXIT_WORDS),
};

static struct {
	/* Set by a traced thread that wakes the budget's, which clears it once it has acted. */
	_Atomic bool is_awaited;
	/* False if there was no memory for the board. It changes before the recording is active. */
	bool is_on[LUGE_SLOTS];
	/* The budget's thread has these to itself. */
	bool has_looked;
	uint64_t next_retry_ns;
} budget;

static struct luge_service service;

static bool has_budget(const struct luge_recording *recording)
{
	return recording && budget.is_on[recording->slot] && luge_os_may(LUGE_CALLS_THREADS);
}

static void review(struct luge_recording *recording, enum luge_occasion occasion)
{
	if (luge_review(recording, occasion))
		luge_throttle_expect(recording);
}

/* Among hundreds of busy threads, the budget's waits long for its turn, and so does one that is
 * preempted in a review. The others would go on at the full cost meanwhile, so they give way. With
 * a CPU to spare that takes no time. */
static void consider(struct luge_recording *recording)
{
	const bool is_late = budget.is_awaited || luge_review_is_under_way();

	review(recording, LUGE_REVIEW_COUNTED);
	if (!service.is_running)
		return;
	if (luge_throttle_is_due(recording) || luge_ticker_is_overdue()) {
		budget.is_awaited = true;
		luge_service_wake(&service);
	}
	if (is_late)
		sched_yield();
}

void luge_budget_consider(void *context, struct luge_guard *guard)
{
	struct luge_recording *recording = luge_recording_acquire();

	(void)context;
	(void)guard;
	if (has_budget(recording)) {
		luge_meter_count_time(&luge_meter.span_ns);
		consider(recording);
	}
	luge_recording_release();
}

/* Ahead of the refill, which may queue for the file behind all the other threads. */
static void block_ending(struct luge_recording *recording, const struct luge_block *block)
{
	if (!has_budget(recording))
		return;
	luge_meter_count_time(&luge_meter.span_ns);
	luge_meter_count_block(recording, block, block->used);
	consider(recording);
}

/* Only what throttling would save is a cost: not time off the CPU, nor mapping a block once. */
static void block_replaced(struct luge_recording *recording, bool is_new)
{
	if (has_budget(recording) && !is_new)
		luge_meter_count_time(&luge_meter.refill_ns);
}

static void look(struct luge_recording *recording)
{
	const uint64_t now = luge_monotonic_ns();

	review(recording, LUGE_REVIEW_TIMED);
	luge_throttle(recording);
	if (now >= budget.next_retry_ns && luge_review_take_room()) {
		budget.next_retry_ns = now + BETWEEN_RETRIES;
		luge_coarsen_retry(recording);
		luge_throttle_retry(recording);
	}
}

/* It sleeps first, so that it costs a short-lived process no more than its start. */
static void budget_step(void)
{
	struct luge_lock_hold hold;

	luge_service_sleep(&service, budget.has_looked ? PERIOD : FIRST_PERIOD);
	if (service.must_end)
		return;
	budget.has_looked = true;
	luge_lock(&hold);
	if (has_budget(luge_recordings.active))
		look(luge_recordings.active);
	budget.is_awaited = false;
	luge_unlock(&hold);
	luge_ticker_start_if_overdue();
	LUGE_TELL_FEATURES(chores);
}

static bool is_wanted(void)
{
	const struct luge_recording *recording = luge_recordings.active;

	return recording && recording->options.budget;
}

static struct luge_service service = {
	.name = "luge budget", .is_wanted = is_wanted, .step = budget_step, LUGE_SERVICE_LOCKS
};

static void update_threads(void)
{
	luge_service_update(&service);
}

static void configure(struct luge_recording *recording)
{
	if (recording->options.budget)
		recording->file_flags |= LUGE_FILE_BUDGET;
}

static void recording_starting(struct luge_recording *recording)
{
	budget.is_on[recording->slot] = recording->options.budget && luge_board_open(recording);
	recording->event_lost = has_budget(recording) ? luge_budget_count_lost : NULL;
	if (has_budget(recording)) {
		luge_review_prepare(recording);
		luge_throttle_start(recording);
	} else if (recording->options.budget) {
		luge_recording_warn(recording, "the budget is not kept: there is no memory for it");
	}
}

static void active_changed(struct luge_recording *active)
{
	if (!luge_own_recording()->is_open)
		luge_board_close(luge_own_recording());
	budget.is_awaited = false;
	if (has_budget(active))
		luge_review_restart(active);
}

static void module_added(struct luge_module *module)
{
	for (size_t slot = 0; module->unit.count && slot < LUGE_SLOTS; slot++)
		if (luge_recordings.slots[slot].is_open && budget.is_on[slot])
			luge_throttle_add_module(&luge_recordings.slots[slot], module);
}

/* A parent that only forks learns here what its children have found, and the next one is born with
 * those functions unpatched. */
static void catch_up(void)
{
	if (has_budget(luge_recordings.active))
		luge_throttle(luge_recordings.active);
}

static void image_loaded(const void *address)
{
	(void)address;
	catch_up();
}

static void forked(void)
{
	luge_service_forked(&service);
	budget.is_awaited = budget.has_looked = false;
	if (has_budget(luge_recordings.active))
		luge_review_forked(luge_recordings.active);
}

static void child_resumed(void)
{
	struct luge_recording *own = luge_own_recording();
	struct luge_lock_hold hold;

	if (!own->is_open || !has_budget(own))
		return;
	luge_lock(&hold);
	luge_throttle_note_inherited(own);
	luge_unlock(&hold);
}

/* A process may end before it has filled a block. What it has found is for those that follow. */
static void review_last(void)
{
	struct luge_recording *recording = luge_recordings.active;

	if (!has_budget(recording))
		return;

	const struct luge_writer *writer = luge_writer_of(luge_os_local()->thread, recording);
	const struct luge_block *block = writer ? writer->blocks.current : NULL;

	if (block && block->capacity > FEW_WORDS && luge_block_words(block)[FEW_WORDS])
		luge_meter_count_block(recording, block, block->capacity);
	if (luge_meter.events || luge_meter.coarse_events)
		review(recording, LUGE_REVIEW_LAST);
}

const struct luge_feature luge_budget_feature = {
	.init = luge_meter_init,
	.update_threads = update_threads,
	.child_resumed = child_resumed,
	.module_added = module_added,
	.image_loaded = image_loaded,
	.configure = configure,
	.recording_starting = recording_starting,
	.active_changed = active_changed,
	.forking = catch_up,
	.exiting = review_last,
	.block_ending = block_ending,
	.block_replaced = block_replaced,
	.leaving = review_last,
	.forked = forked,
};
