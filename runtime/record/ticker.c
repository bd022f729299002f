#include "runtime/record/ticker.h"

#include "common/clock.h"
#include "runtime/base/clock.h"
#include "runtime/base/lock.h"
#include "runtime/base/service.h"

enum {
	/* It parks when no thread has taken up so many ticks in a row. */
	IDLE_TICKS = 8,
	TICKS_BETWEEN_ACCOUNTS = 64,
	MS = 1000000,
	/* Of the periods that a budget chooses. */
	FINEST_MS = 1,
	COARSEST_MS = 10,
};

#define HALF_A_SECOND 500000000ULL
#define HOUR 3600000000000ULL

struct luge_ticker luge_ticker;

static struct {
	/* Set in one thread of the program. While that lives, a parked ticker need not look whether
	 * it is the last. */
	pthread_key_t watch_key;
	bool has_watch_key;
	_Atomic bool is_watching;
	_Atomic bool was_tried; /* since it was missed */
	/* Of each slot's recording, set before that is active. */
	_Atomic uint32_t resolution_ns[LUGE_SLOTS];
	/* The ticker's thread has the rest to itself. */
	uint64_t last_ns;
	uint64_t due_ns;
	unsigned idle_ticks;
	uint32_t random;
	uint32_t count;
	uint64_t cpu_ns; /* of its thread, as far as the file has been told */
} ticks;

static struct luge_service service;

/* The budget does not count the ticks, which can take 30 us each in a virtual machine. So they come
 * seldom enough to take about a sixth of it, unless `when` looks for shorter stalls. */
static uint32_t resolution_for_budget(const struct luge_options *options)
{
	const uint64_t budget_for_finest = 200000;
	uint64_t ms = options->budget ? budget_for_finest / options->budget : 0;

	for (uint32_t at = 0; at < options->pattern_count; at++) {
		const struct luge_pattern *pattern = &options->patterns[at];
		const uint64_t half_ms = pattern->slower_than_ns / MS / 2;

		if (pattern->option == LUGE_OPTION_WHEN && half_ms < ms)
			ms = half_ms;
	}
	ms = ms > FINEST_MS ? ms : FINEST_MS;
	return MS * (uint32_t)(ms < COARSEST_MS ? ms : COARSEST_MS);
}

static uint32_t resolution_of(const struct luge_recording *recording)
{
	return recording ? ticks.resolution_ns[recording->slot] : FINEST_MS * MS;
}

static uint32_t random_below(uint32_t limit)
{
	ticks.random = ticks.random * 1664525 + 1013904223;
	return (uint32_t)((uint64_t)ticks.random * limit >> 32);
}

/* As if the ticks had been going on, or the work that woke the ticker would never be sampled. */
static void plan_first(uint64_t now)
{
	ticks.last_ns = now;
	ticks.due_ns = now + random_below(luge_mean_period(resolution_of(luge_recordings.active)));
}

static void plan_next(uint64_t now)
{
	const uint32_t period = resolution_of(luge_recordings.active);

	ticks.last_ns = now;
	/* From the last deadline, or each delay in waking would lengthen the period. */
	ticks.due_ns = (now - ticks.due_ns < period / 2 ? ticks.due_ns : now) + period -
		       random_below(period / LUGE_JITTER_PART);
}

static void fall_silent(enum luge_ticker_state state)
{
	luge_ticker.state = state;
	luge_new_tick();
}

static void account(void)
{
	const uint64_t cpu_ns = luge_posix_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	struct luge_recording *active = luge_recording_acquire();

	if (active)
		luge_count(&active->file.run->ticker_ns, (int64_t)(cpu_ns - ticks.cpu_ns));
	luge_recording_release();
	ticks.cpu_ns = cpu_ns;
}

static void tick(uint64_t now)
{
	const uint64_t period = resolution_of(luge_recordings.active);
	const uint64_t late_us = (now - ticks.last_ns - period) / 1000;

	if (now - ticks.last_ns > 2 * period)
		luge_ticker.lateness = (uint64_t)luge_hot.tick << 32 |
				       (late_us < UINT32_MAX ? late_us : UINT32_MAX);
	luge_ticker.ticked_at = luge_clock_ticks();
	luge_new_tick();
	plan_next(now);
	ticks.idle_ticks =
		atomic_exchange(&luge_ticker.is_heeded, false) ? 0 : ticks.idle_ticks + 1;
	if (ticks.idle_ticks == IDLE_TICKS)
		fall_silent(LUGE_TICKER_PARKED);
	if (++ticks.count % TICKS_BETWEEN_ACCOUNTS == 0)
		account();
}

static void begin(void)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	luge_os_wait_precisely();
	luge_unlock(&hold);
	ticks.cpu_ns = 0;
	/* Or the ticks of every short process would come at the same points of its work. */
	ticks.random = (uint32_t)luge_monotonic_ns();
}

static void ticker_step(void)
{
	const enum luge_ticker_state state = luge_ticker.state;
	const uint64_t now = luge_monotonic_ns();

	if (state == LUGE_TICKER_PARKED) {
		luge_service_sleep(&service, ticks.is_watching ? HOUR : HALF_A_SECOND);
	} else if (state != LUGE_TICKER_TICKING) {
		if (state == LUGE_TICKER_STOPPED)
			begin();
		ticks.idle_ticks = 0;
		plan_first(now);
		luge_ticker.state = LUGE_TICKER_TICKING;
	} else if (now < ticks.due_ns) {
		luge_service_sleep(&service, ticks.due_ns - now);
	} else {
		tick(now);
	}
}

/* After a raw fork the side stack has found out that there is no ticker. */
void luge_ticker_wake(void *context, struct luge_guard *guard)
{
	enum luge_ticker_state parked = LUGE_TICKER_PARKED;

	(void)context;
	(void)guard;
	if (atomic_compare_exchange_strong(&luge_ticker.state, &parked, LUGE_TICKER_WAKING) &&
	    luge_os_may(LUGE_CALLS_STORE))
		luge_service_wake(&service);
}

static void watched_thread_ending(void *unused)
{
	struct luge_guard guard;

	(void)unused;
	luge_guard_enter(&guard);
	ticks.is_watching = false;
	if (luge_os_may(LUGE_CALLS_STORE))
		luge_service_wake(&service);
	luge_guard_leave(&guard);
}

static int watch_this_thread(void)
{
	if (!ticks.has_watch_key)
		ticks.has_watch_key = !pthread_key_create(&ticks.watch_key, watched_thread_ending);
	ticks.is_watching = ticks.has_watch_key && !pthread_setspecific(ticks.watch_key, &ticks);
	return 0;
}

static void stop(void)
{
	fall_silent(LUGE_TICKER_STOPPED);
}

static bool is_wanted(void)
{
	const struct luge_recording *active = luge_recordings.active;

	return active &&
	       (active->options.resolution_ns || (active->options.budget && luge_ticker.is_missed));
}

static struct luge_service service = { .name = "luge ticker",
				       .is_wanted = is_wanted,
				       .open = watch_this_thread,
				       .step = ticker_step,
				       .close = stop,
				       LUGE_SERVICE_LOCKS };

void luge_ticker_expect(void)
{
	if (luge_ticker.state == LUGE_TICKER_STOPPED)
		luge_ticker.is_missed = true;
}

bool luge_ticker_is_overdue(void)
{
	return luge_ticker.is_missed && !ticks.was_tried;
}

void luge_ticker_start_if_overdue(void)
{
	if (luge_ticker.is_missed && !atomic_exchange(&ticks.was_tried, true))
		luge_service_try_start(&service);
}

static void update_threads(void)
{
	luge_service_update(&service);
}

/* The first process to have a resolution sets the file's. Relaxed: it publishes nothing. */
static void recording_starting(struct luge_recording *recording)
{
	uint32_t none = 0;

	if (recording->options.resolution_ns || recording->options.budget)
		__atomic_compare_exchange_n(&recording->file.header->resolution_ns, &none,
					    resolution_of(recording), false, __ATOMIC_RELAXED,
					    __ATOMIC_RELAXED);
}

static void configure(struct luge_recording *recording)
{
	const struct luge_options *options = &recording->options;

	if (options->resolution_ns)
		recording->file_flags |= LUGE_FILE_COARSE;
	ticks.resolution_ns[recording->slot] =
		options->resolution_ns ? options->resolution_ns : resolution_for_budget(options);
}

/* A process that never had a ticker is spared the copy of a page. */
static void forked(void)
{
	luge_service_forked(&service);
	if (luge_ticker.is_missed)
		luge_ticker.is_missed = ticks.was_tried = false;
}

const struct luge_feature luge_ticker_feature = {
	.update_threads = update_threads,
	.configure = configure,
	.recording_starting = recording_starting,
	.forked = forked,
};
