#include "runtime/record/waits.h"

#include "runtime/base/clock.h"
#include "runtime/record/ticker.h"

enum { MOST_OWED_TICKS = 8 };

/* Relaxed: only the thread's own signal handlers read it. */
static void set_deadline(struct luge_waits *waits, uint64_t deadline)
{
	waits->deadline = deadline;
	atomic_store_explicit(&luge_os_local()->deadline, deadline, memory_order_relaxed);
}

static void plan_next(const struct luge_recording *recording, struct luge_waits *waits,
		      uint64_t now)
{
	const uint64_t deadline = now + (recording->shortest_period << waits->doublings);
	const uint64_t end_of_epoch = now | UINT32_MAX;

	set_deadline(waits, deadline < end_of_epoch ? deadline : end_of_epoch);
}

/* All the time between two ticks goes to the call that the second finds. If the thread was running
 * then, its short waits were another call's. They are saved up for a tick that finds it blocked,
 * which on average gives each call its share. */
static void settle_with_tick(const struct luge_recording *recording, struct luge_waits *waits,
			     uint64_t now, struct luge_wait *wait)
{
	const uint64_t most = MOST_OWED_TICKS * (uint64_t)recording->file.header->resolution_ns;

	if (luge_ticker_has_just_ticked(luge_os_local(), now - recording->shortest_period)) {
		waits->owed_ns += wait->blocked_ns;
		waits->owed_ns = waits->owed_ns < most ? waits->owed_ns : most;
		wait->blocked_ns = 0;
		return;
	}

	const uint64_t ran = wait->wall_ns - wait->blocked_ns - wait->preempted_ns;
	const uint64_t paid = waits->owed_ns < ran ? waits->owed_ns : ran;

	wait->blocked_ns += paid;
	waits->owed_ns -= paid;
}

struct luge_wait luge_waits_take(const struct luge_recording *recording, struct luge_waits *waits,
				 uint64_t now, bool is_coarse)
{
	struct luge_wait wait = { 0 };

	if (!recording->shortest_period || now <= waits->deadline) {
		set_deadline(waits,
			     recording->shortest_period ? waits->deadline : LUGE_NO_DEADLINE);
		return wait;
	}
	/* At once, so that a signal handler does not measure too. */
	plan_next(recording, waits, now);
	/* A child of vfork has a CPU clock of its own. */
	if (luge_os_local()->vforking)
		return wait;
	LUGE_CALL_FROM_SLED(luge_os_measure_wait, &waits->usage, &wait);
	if (wait.blocked_ns)
		waits->doublings = 0;
	else if (waits->doublings < LUGE_MOST_DOUBLINGS)
		waits->doublings = wait.wall_ns ? waits->doublings + 1 : LUGE_MOST_DOUBLINGS;
	if (is_coarse && wait.blocked_ns)
		settle_with_tick(recording, waits, now, &wait);
	waits->span = luge_clock_ticks() - waits->measured_at;
	waits->measured_at += waits->span;
	plan_next(recording, waits, waits->measured_at);
	return wait;
}

void luge_waits_suspect(const struct luge_recording *recording, struct luge_waits *waits,
			uint64_t since)
{
	if (recording->shortest_period && luge_clock_ticks() - since > recording->shortest_period)
		set_deadline(waits, 0);
}

static volatile uint32_t *put_state(volatile uint32_t *at, uint64_t ns, uint64_t state)
{
	const uint64_t word = state << LUGE_WAIT_STATE_SHIFT | ns;

	if (!ns)
		return at;
	at[0] = (uint32_t)word;
	at[1] = (uint32_t)(word >> 32);
	return at + 2;
}

void luge_wait_put(volatile uint32_t *record, const struct luge_wait *wait, uint32_t time)
{
	const unsigned estimated = wait->is_estimate ? LUGE_WAIT_ESTIMATED : 0;

	record[0] = luge_other_head(LUGE_RECORD_WAIT, luge_wait_words(wait));
	put_state(put_state(record + 2, wait->blocked_ns, LUGE_WAIT_BLOCKED | estimated),
		  wait->preempted_ns, LUGE_WAIT_PREEMPTED | estimated);
	record[1] = time;
}
