#include "runtime/features/budget/review.h"

#include "runtime/base/spin_lock.h"
#include "runtime/features/budget/board.h"
#include "runtime/features/budget/meter.h"
#include "runtime/features/budget/verdict.h"

enum {
	US = 1000,
	SECOND = 1000000 * US,
	/* How much cost the threads count between reviews: little at the start and after a broken
	 * budget, and more while all is calm. */
	SHORTEST_STEP = 125 * US,
	LONGEST_STEP = 500 * US,
	/* Shorter stretches of work say too little, unless they are far over the budget. */
	LEAST_WORK = 10000 * US,
	FAR_OVER = 4,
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

static struct {
	/* Whoever sets this owns the rest. Sequentially consistent, which hands the rest on. */
	_Atomic bool is_reviewing;
	_Atomic bool has_room;
	uint64_t cpu_ns; /* of the process, at the last review */
	uint64_t step_ns;
	double due_ns; /* the cost at which the threads next review */
	uint32_t event_ps;
} account;

/* The time since the last review. */
struct stretch {
	struct luge_recording *recording;
	uint64_t events;
	uint64_t refill_ns;
	double event_ns;
	double cost_ns;
	double allowed_ns;
	uint64_t spared_calls;
	uint32_t now; /* for verdicts */
};

/* Higher for a function that is called more and does less: twice the logarithm of its calls over
 * their mean length. */
static unsigned grade_of(const struct luge_cost *cost)
{
	const uint64_t calls = cost->calls;
	const uint64_t score = calls ? (calls << 16) / (cost->ticks / calls + 1) : 0;
	const unsigned bits = 63 - (unsigned)__builtin_clzll(score | 2);

	return calls ? 2 * bits + (unsigned)(score >> (bits - 1) & 1) : 0;
}

enum standing { GONE, PROTECTED, CANDIDATE };

/* The calls of a function that has gone are still counted for a while, as each thread ends the
 * block that it was in. No other function must go for those. */
static enum standing standing_of(const struct stretch *stretch,
				 const struct luge_module_costs *costs, uint32_t index)
{
	const unsigned use = costs->module->uses[index].recording[stretch->recording->slot];

	if (!luge_use_records(use) || luge_function_set_has(&costs->condemned, index))
		return GONE;
	return use & LUGE_USE_PROTECTED ? PROTECTED : CANDIDATE;
}

/* The lowest grade that has to go. Functions too rare to matter stay even if that leaves the budget
 * broken, as when the protected ones alone exceed it. */
static unsigned choose_grade(const struct stretch *stretch)
{
	uint64_t by_grade[GRADES] = { 0 };
	uint64_t calls[CANDIDATE + 1] = { 0 };
	unsigned grade = GRADES;

	LUGE_EACH_MODULE_COSTS (costs, stretch->recording) {
		LUGE_EACH_FUNCTION (index, &costs->ran) {
			const struct luge_cost *cost = &costs->functions[index];
			const enum standing standing = standing_of(stretch, costs, index);
			const uint32_t count = cost->calls;

			calls[standing] += count;
			if (standing == CANDIDATE)
				by_grade[grade_of(cost)] += count;
		}
	}

	const uint64_t total = calls[GONE] + calls[PROTECTED] + calls[CANDIDATE];
	const double affordable = (double)total * stretch->allowed_ns / stretch->cost_ns;

	if ((double)(calls[PROTECTED] + calls[CANDIDATE]) <= affordable)
		return GRADES;
	while (grade > 1 && (double)(calls[PROTECTED] + calls[CANDIDATE]) > AIM * affordable &&
	       calls[CANDIDATE] > total / 256)
		calls[CANDIDATE] -= by_grade[--grade];
	return grade;
}

/* Returns whether the function is condemned. If it is spared, its calls are held against it in the
 * whole run, so they add up even if no process lives to make many. One that has had to go before is
 * not spared, since its counts are partial already. */
static bool blame(const struct stretch *stretch, const struct luge_module_costs *costs,
		  uint32_t index)
{
	struct luge_board *board = luge_board_of(stretch->recording);
	struct luge_cost *cost = &costs->functions[index];
	uint32_t note = luge_board_note(board, costs->module, index);

	if (!luge_verdict_left(note, stretch->now)) {
		const uint32_t own = cost->verdict;
		const uint32_t strikes = luge_verdict_strikes(own > note ? own : note);
		const uint64_t calls = (uint64_t)note + cost->calls;

		note = !strikes && calls < stretch->spared_calls && calls <= LUGE_VERDICT_TIME_MASK
			       ? (uint32_t)calls
			       : luge_verdict_after(strikes, stretch->now);
		luge_board_set_note(board, costs->module, index, note, stretch->now);
	}
	if (!luge_verdict_strikes(note))
		return false;
	cost->verdict = note;
	luge_function_set_add(&costs->condemned, index);
	return true;
}

static bool judge_functions(const struct stretch *stretch)
{
	const unsigned grade =
		stretch->cost_ns > stretch->allowed_ns ? choose_grade(stretch) : GRADES;
	bool has_condemned = false;

	LUGE_EACH_MODULE_COSTS (costs, stretch->recording) {
		LUGE_EACH_FUNCTION (index, &costs->ran) {
			if (grade < GRADES && grade_of(&costs->functions[index]) >= grade &&
			    standing_of(stretch, costs, index) == CANDIDATE)
				has_condemned |= blame(stretch, costs, index);
			luge_meter_clear_calls(costs, index);
		}
	}
	return has_condemned;
}

/* As the run's debt nears a second's budget, fewer functions are spared and then none: thousands of
 * modest ones can break the budget too. */
static uint64_t calls_to_spare(const struct stretch *stretch, double work_ns)
{
	const double most = SECOND * (double)stretch->recording->options.budget / 1e6;
	const double debt = luge_board_account(luge_board_of(stretch->recording), work_ns,
					       stretch->cost_ns - stretch->allowed_ns, most);

	return (uint64_t)((most - debt) / SPARED_PART / (2 * stretch->event_ns + 1));
}

/* The header turns blank if the file is cut short, and events then cost no less. */
static void note_event_cost(const struct luge_recording *recording)
{
	const uint32_t event_ps = recording->file.header->event_cost_ps;

	if (event_ps)
		account.event_ps = event_ps;
}

static struct stretch read_meter(struct luge_recording *recording)
{
	struct stretch stretch = { .recording = recording,
				   .events = luge_meter.events,
				   .refill_ns = luge_meter.refill_ns };

	note_event_cost(recording);
	stretch.event_ns = account.event_ps * REAL_COST_FACTOR / 1000;
	stretch.cost_ns = (double)stretch.events * stretch.event_ns + (double)stretch.refill_ns;
	return stretch;
}

static bool weigh(struct stretch *stretch, bool is_last)
{
	const uint64_t cpu_ns = luge_posix_clock_ns(CLOCK_PROCESS_CPUTIME_ID);
	const uint64_t passed = cpu_ns > account.cpu_ns ? cpu_ns - account.cpu_ns : 0;
	const uint64_t span_ns = luge_meter.span_ns;
	/* A block is counted as it ends, and may have taken since long before the last review. */
	const double spent = (double)(passed > span_ns ? passed : span_ns);
	const double cost = stretch->cost_ns;
	/* The estimate may exceed the time spent, but some of that time was the program's. */
	const double work = spent - cost > spent / 8 ? spent - cost : spent / 8;

	stretch->allowed_ns = work * (double)stretch->recording->options.budget / 1e6;
	if (!is_last && spent < LEAST_WORK &&
	    (cost < SHORTEST_STEP || cost < FAR_OVER * stretch->allowed_ns)) {
		account.due_ns = cost + (double)account.step_ns;
		return false;
	}
	if (cost > stretch->allowed_ns)
		account.step_ns = SHORTEST_STEP;
	else if (account.step_ns < LONGEST_STEP)
		account.step_ns *= 2;
	account.due_ns = (double)account.step_ns;
	account.cpu_ns = cpu_ns;
	account.has_room = cost < AIM * stretch->allowed_ns;
	luge_meter.events -= stretch->events;
	luge_meter.refill_ns -= stretch->refill_ns;
	luge_meter.span_ns -= span_ns;
	stretch->spared_calls = calls_to_spare(stretch, work);
	stretch->now = luge_verdict_now();
	return judge_functions(stretch);
}

bool luge_review(struct luge_recording *recording, enum luge_occasion occasion)
{
	if (atomic_exchange(&account.is_reviewing, true))
		return false;

	struct stretch stretch = read_meter(recording);
	const bool has_condemned =
		(occasion != LUGE_REVIEW_COUNTED || stretch.cost_ns >= account.due_ns) &&
		weigh(&stretch, occasion == LUGE_REVIEW_LAST);

	account.is_reviewing = false;
	return has_condemned;
}

bool luge_review_is_under_way(void)
{
	return account.is_reviewing;
}

bool luge_review_take_room(void)
{
	return atomic_exchange(&account.has_room, false);
}

/* Ends a review that the caller has begun. */
static void restart_at(const struct luge_recording *recording, uint64_t cpu_ns)
{
	luge_meter_restart(recording);
	account.cpu_ns = cpu_ns;
	account.step_ns = SHORTEST_STEP;
	account.due_ns = SHORTEST_STEP;
	account.has_room = false;
	account.is_reviewing = false;
}

void luge_review_restart(const struct luge_recording *recording)
{
	luge_spin_lock(&account.is_reviewing);
	restart_at(recording, luge_posix_clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

/* A thread that was reviewing is gone, and the process's clock has started again. */
void luge_review_forked(const struct luge_recording *recording)
{
	restart_at(recording, 0);
}
