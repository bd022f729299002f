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

static uint64_t ran_ns(const struct luge_wait *wait)
{
	return wait->wall_ns - wait->blocked_ns - wait->preempted_ns;
}

/* Takes at most `most` from a debt. */
static uint64_t pay(uint64_t *debt, uint64_t most)
{
	const uint64_t paid = *debt < most ? *debt : most;

	*debt -= paid;
	return paid;
}

static void owe(const struct luge_recording *recording, uint64_t *debt, uint64_t ns)
{
	const uint64_t most = MOST_OWED_TICKS * (uint64_t)recording->file.header->resolution_ns;

	*debt = *debt + ns < most ? *debt + ns : most;
}

/* All the time between two ticks goes to the call that the second finds. If the thread was running
 * then, its short waits were another call's. They are saved up for a tick that finds it blocked,
 * which on average gives each call its share. */
static void settle_with_tick(const struct luge_recording *recording, struct luge_waits *waits,
			     uint64_t now, struct luge_wait *wait)
{
	if (luge_ticker_has_just_ticked(luge_os_local(), now - recording->shortest_period)) {
		owe(recording, &waits->owed_ns, wait->blocked_ns);
		wait->blocked_ns = 0;
		return;
	}

	wait->blocked_ns += pay(&waits->owed_ns, ran_ns(wait));

	/* What has run for longer than a period is a stall of the call's own. */
	if (ran_ns(wait) < recording->file.header->resolution_ns)
		wait->sampled_ns = pay(&waits->unpaid_ns, ran_ns(wait));
}

bool luge_waits_weigh_tick(const struct luge_recording *recording, struct luge_waits *waits,
			   const struct luge_wait *wait, uint32_t former_tick, uint64_t now)
{
	const bool is_sample = former_tick != LUGE_NO_TICK && !wait->blocked_ns;

	if (is_sample && waits->has_woken && recording->shortest_period) {
		const uint64_t weight_ns = luge_mean_period(recording->file.header->resolution_ns);
		const uint64_t had_ns = (now - waits->ticked_at) * LUGE_SHORTEST_PERIOD_NS /
					recording->shortest_period;

		owe(recording, &waits->unpaid_ns, had_ns < weight_ns ? weight_ns - had_ns : 0);
	}
	waits->ticked_at = now;
	waits->has_woken = !is_sample;
	return is_sample;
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
	volatile uint32_t *at = record + 2;

	record[0] = luge_other_head(LUGE_RECORD_WAIT, luge_wait_words(wait));
	at = put_state(at, wait->blocked_ns, LUGE_WAIT_BLOCKED | estimated);
	at = put_state(at, wait->preempted_ns, LUGE_WAIT_PREEMPTED | estimated);
	put_state(at, wait->sampled_ns, LUGE_WAIT_SAMPLED);
	record[1] = time;
}
