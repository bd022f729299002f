#include "runtime/features/budget/budget.h"

#include "common/clock.h"
#include "runtime/base/clock.h"
#include "runtime/base/lock.h"
#include "runtime/base/service.h"
#include "runtime/features/budget/meter.h"
#include "runtime/record/switch_log.h"
#include "runtime/record/switching.h"

#include <time.h>

enum {
	MS = 1000000,
	/* How often it looks: soon after a change, and seldom while all is calm. */
	SHORTEST_PERIOD = 2 * MS,
	LONGEST_PERIOD = 32 * MS,
	/* Shorter stretches of work say too little, unless they are far over the budget. */
	LEAST_WORK = 10 * MS,
	FIRST_RETRY_MS = 1000,
	MOST_DOUBLINGS = 9,
	SECOND = 1000 * MS,
	/* A function whose recent calls cost less than this part of a second's budget is spared, so
	 * that one busy moment does not cost the trace all that ran in it. */
	SPARED_PART = 512,
	GRADES = 128,
};

/* In a real program an event also evicts cache lines and stalls the pipeline, which the timing of
 * the trampoline alone does not show. */
#define REAL_COST_FACTOR 1.25

/* Throttling aims at this part of the budget, and functions are tried again only below it. */
#define AIM 0.6

/* What is decided about the time since the last review. */
struct review {
	struct luge_recording *recording;
	uint32_t now_ms;
	double excess; /* the share of the calls that must go; 0 if none must */
	uint64_t spared_calls;
	bool may_retry;
	bool must_fade;
	bool has_switched;
	uint64_t calls_by_grade[GRADES];
	struct luge_switch_log log;
};

/* Only the budget's thread uses it. */
static struct {
	uint64_t serial; /* of the recording that the rest is about */
	uint64_t cpu_ns; /* of the process, at the last review */
	uint64_t period;
	uint32_t next_retry_ms;
	double unfaded_work; /* in ns, since `recent_calls` was last halved */
	/* Cost beyond the budget that is yet to be made up for. As it nears a second's budget,
	 * fewer functions are spared and then none: thousands of modest ones can break the budget
	 * too. */
	double debt;
} account;

static struct luge_service service;

/* Higher for a function that is called more and does less: twice the logarithm of its calls over
 * their mean length. */
static unsigned grade_of(const struct luge_cost *cost)
{
	const uint64_t calls = cost->calls;
	const uint64_t score = calls ? (calls << 16) / (cost->ticks / calls + 1) : 0;
	const unsigned bits = 63 - (unsigned)__builtin_clzll(score | 2);

	return calls ? 2 * bits + (unsigned)(score >> (bits - 1) & 1) : 0;
}

static bool may_throttle(const struct review *review, const struct luge_module *module,
			 uint32_t index)
{
	const unsigned use = module->uses[index].recording[review->recording->slot];
	const struct luge_cost *cost = &luge_costs_of(module)->functions[index];

	return luge_use_records(use) && !(use & LUGE_USE_PROTECTED) &&
	       (uint64_t)cost->recent_calls + cost->calls >= review->spared_calls;
}

/* The lowest grade that has to go. Functions too rare to matter are spared even if that leaves the
 * budget broken, as when the protected ones alone exceed it. */
static unsigned choose_grade(struct review *review)
{
	uint64_t total = 0;
	uint64_t gone = 0;
	uint64_t candidates = 0;
	unsigned grade = GRADES;

	for (struct luge_module *module = NULL; (module = luge_module_next(module));) {
		const struct luge_cost *costs = luge_costs_of(module)->functions;

		for (uint32_t i = 0; costs && i < module->unit.count; i++) {
			if (!costs[i].calls)
				continue;
			total += costs[i].calls;
			if (!may_throttle(review, module, i))
				continue;
			candidates += costs[i].calls;
			review->calls_by_grade[grade_of(&costs[i])] += costs[i].calls;
		}
	}
	while (grade > 1 && (double)gone < review->excess * (double)total &&
	       candidates - gone > total / 256)
		gone += review->calls_by_grade[--grade];
	return grade;
}

static void throttle(struct review *review, struct luge_module *module, uint32_t index)
{
	struct luge_cost *cost = &luge_costs_of(module)->functions[index];
	const uint32_t doublings = cost->strikes < MOST_DOUBLINGS ? cost->strikes : MOST_DOUBLINGS;

	module->uses[index].recording[review->recording->slot] |= LUGE_USE_THROTTLED;
	cost->retry_ms = review->now_ms + (FIRST_RETRY_MS << doublings);
	cost->strikes++;
	review->has_switched = true;
	luge_switch_log_add(&review->log, module->unit.first_id + index);
}

static void review_module(struct review *review, struct luge_module *module, unsigned grade)
{
	for (uint32_t i = 0; i < module->unit.count; i++) {
		volatile uint8_t *use = &module->uses[i].recording[review->recording->slot];
		struct luge_cost *cost = &luge_costs_of(module)->functions[i];

		if (review->must_fade && cost->recent_calls)
			cost->recent_calls /= 2;
		if (cost->calls) {
			if (may_throttle(review, module, i) && grade_of(cost) >= grade)
				throttle(review, module, i);
			cost->recent_calls += cost->calls;
			cost->calls = cost->ticks = 0;
		} else if (review->may_retry && *use & LUGE_USE_THROTTLED &&
			   (int32_t)(review->now_ms - cost->retry_ms) >= 0) {
			*use &= (uint8_t)~LUGE_USE_THROTTLED;
			luge_switch_log_add(&review->log, module->unit.first_id + i);
			review->has_switched = true;
			account.period = SHORTEST_PERIOD;
		}
	}
}

static void switch_sleds(void *context)
{
	(void)context;
	luge_switch_all();
}

static void review_modules(struct review *review)
{
	const unsigned grade = review->excess > 0 ? choose_grade(review) : GRADES;

	review->log.recording = review->recording;
	review->log.state = review->excess > 0 ? LUGE_SWITCH_THROTTLED : LUGE_SWITCH_RESUMED;
	for (struct luge_module *module = NULL; (module = luge_module_next(module));) {
		struct luge_module_costs *costs = luge_costs_of(module);

		if (!costs->functions)
			costs->functions =
				luge_os_allocate(module->unit.count * sizeof(struct luge_cost));
		if (costs->functions)
			review_module(review, module, grade);
	}
	luge_switch_log_flush(&review->log);
	if (review->has_switched)
		luge_modules_hold(NULL, switch_sleds, NULL);
}

static void settle_account(struct review *review, double work, double over, double event_ns)
{
	const double most = SECOND * (double)review->recording->options.budget / 1e6;

	account.debt = account.debt + over > 0 ? account.debt + over : 0;
	account.debt = account.debt < most ? account.debt : most;
	review->spared_calls = (uint64_t)((most - account.debt) / SPARED_PART / (2 * event_ns + 1));
	account.unfaded_work += work;
	review->must_fade = account.unfaded_work > SECOND;
	if (review->must_fade)
		account.unfaded_work = 0;
}

static void weigh(struct luge_recording *recording)
{
	const uint64_t cpu_ns = luge_posix_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	const double spent = (double)(cpu_ns - account.cpu_ns);
	const double event_ns = recording->file.header->event_cost_ps * REAL_COST_FACTOR / 1000;
	const double cost = (double)luge_meter.events * event_ns +
			    (double)luge_meter.refill_ticks / luge_clock_ticks_per_ns();
	/* The estimate may exceed the time spent, but some of that time was the program's. */
	const double work = spent - cost > spent / 8 ? spent - cost : spent / 8;
	const double allowed = work * (double)recording->options.budget / 1e6;
	const bool is_new = account.serial != recording->serial;
	struct review review = { .recording = recording,
				 .now_ms = (uint32_t)(luge_monotonic_ns() / MS) };

	account.period = account.period < LONGEST_PERIOD ? account.period * 2 : LONGEST_PERIOD;
	if (is_new) {
		account.serial = recording->serial;
		account.period = SHORTEST_PERIOD;
		account.next_retry_ms = review.now_ms;
		account.debt = 0;
	} else if (spent < LEAST_WORK && (spent < MS || cost < 4 * allowed)) {
		return;
	} else if (cost > allowed) {
		review.excess = 1 - AIM * allowed / cost;
		account.period = SHORTEST_PERIOD;
	} else if (cost < AIM * allowed && (int32_t)(review.now_ms - account.next_retry_ms) >= 0) {
		review.may_retry = true;
		account.next_retry_ms = review.now_ms + FIRST_RETRY_MS;
	}
	if (!is_new)
		settle_account(&review, work, cost - allowed, event_ns);
	review_modules(&review);
	luge_meter.events = luge_meter.refill_ticks = 0;
	account.cpu_ns = luge_posix_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static bool is_wanted(void)
{
	const struct luge_recording *recording = luge_recordings.active;

	return recording && recording->options.budget;
}

static void step(void)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	if (is_wanted())
		weigh(luge_recordings.active);
	luge_unlock(&hold);
	LUGE_TELL_FEATURES(tick);
	luge_service_sleep(&service, account.period ? account.period : LONGEST_PERIOD);
}

static struct luge_service service = {
	.name = "luge budget", .is_wanted = is_wanted, .step = step, LUGE_SERVICE_LOCKS
};

static void configure(struct luge_recording *recording)
{
	if (recording->options.budget)
		recording->file_flags |= LUGE_FILE_BUDGET;
}

static void update_threads(void)
{
	luge_service_update(&service);
}

static void forked(void)
{
	luge_service_forked(&service);
}

const struct luge_feature luge_budget_feature = {
	.init = luge_meter_init,
	.update_threads = update_threads,
	.configure = configure,
	.block_ending = luge_meter_block_ending,
	.block_replaced = luge_meter_block_replaced,
	.forked = forked,
};
