#include "runtime/features/budget/review.h"

#include "runtime/base/spin_lock.h"
#include "runtime/features/budget/board.h"
#include "runtime/features/budget/meter.h"
#include "runtime/features/budget/verdict.h"
#include "runtime/record/cost.h"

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
	/* Near the budget it takes a longer one, or each busy moment would cost a function. */
	WORK_WHEN_NEAR = 200000 * US,
	NEAR = 2,
	/* A function whose recent calls cost less than this part of a second's budget is spared, so
	 * that one busy moment does not cost the trace all that ran in it. */
	SPARED_PART = 512,
	/* It keeps its exact times for this part of that. */
	EXACT_PART = 8,
	/* The cost of refills is averaged over about this much CPU time. */
	REFILL_MEMORY = SECOND,
	GRADES = 128,
};

/* Throttling aims at this part of the budget, and functions are tried again only below it. */
#define AIM 0.6

/* Functions are unpatched only if the budget would be broken with all of them coarse, and then
 * until the rest would cost this part of it. A stretch shorter than WORK_WHEN_NEAR only brings the
 * cost near the budget, and leaves the close decisions to a long one. */
#define UNPATCHING_AIM 0.95
#define ROUGH_AIM 1.3

/* One review leaves at least this part of the calls. A short stretch shows which functions are the
 * hottest, but not whether the budget could afford the others over a longer one. */
#define LEAST_LEFT 0.3

static struct {
	/* Whoever sets this owns the rest. Sequentially consistent, which hands the rest on. */
	_Atomic bool is_reviewing;
	_Atomic bool has_room;
	uint64_t cpu_ns; /* of the process, at the last review */
	uint64_t step_ns;
	double due_ns; /* the cost at which the threads next review */
	uint32_t event_ps;
	/* Of earlier stretches, and fading. A refill comes after its block is counted, or as a new
	 * thread starts, so within one stretch a few calls could get the blame for many refills. */
	double past_events;
	double past_refill_ns;
} account;

/* What a coarse event costs, over what an exact one does. Set before the recording is active,
 * and then only by whoever is reviewing. */
static double coarse_shares[LUGE_SLOTS];

/* The time since the last review. */
struct stretch {
	struct luge_recording *recording;
	uint64_t events;
	uint64_t coarse_events;
	uint64_t refill_ns;
	/* Of an event, with its share of the refills. */
	double exact_ns;
	double coarse_ns;
	/* Of a coarse call that is held against a function. The first refills are far dearer than
	 * the rest, and that is not the fault of the functions that start a program. */
	double blamed_ns;
	double cost_ns;
	double allowed_ns;
	double spared_ns;
	bool is_long;
	uint32_t now; /* for verdicts */
};

static unsigned use_of(const struct stretch *stretch, const struct luge_module_costs *costs,
		       uint32_t index)
{
	const unsigned use = *luge_use_of(costs, stretch->recording->slot, index);

	return luge_function_set_has(&costs->to_coarsen, index) ? use | LUGE_USE_COARSE : use;
}

/* Four times the logarithm, roughly. */
static unsigned quarter_bits(uint64_t value)
{
	const unsigned bits = 63 - (unsigned)__builtin_clzll(value << 2 | 4);

	return 4 * (bits - 2) + (unsigned)(value << 2 >> (bits - 2) & 3);
}

/* Higher for a function that is called more, since all calls cost the same. Between two that are
 * called about as often, it is higher for the one that does less. */
static unsigned grade_of(const struct luge_cost *cost, unsigned use)
{
	enum { FOR_NO_LENGTH = 8 };
	const uint32_t calls = cost->calls;

	if (!calls)
		return 0;

	const uint32_t ticks = use & LUGE_USE_COARSE ? cost->exact_ticks : cost->ticks / calls;
	const unsigned grade = quarter_bits(calls) + FOR_NO_LENGTH - quarter_bits(ticks) / 8;

	return grade < GRADES ? grade : GRADES - 1;
}

enum standing { GONE, PROTECTED, CANDIDATE };

/* The calls of a function that has gone are still counted for a while, as each thread ends the
 * block that it was in. No other function must go for those. */
static enum standing standing_of(const struct luge_module_costs *costs, uint32_t index,
				 unsigned use)
{
	if (!luge_use_records(use) || luge_function_set_has(&costs->condemned, index))
		return GONE;
	return use & LUGE_USE_PROTECTED ? PROTECTED : CANDIDATE;
}

/* What the calls that were counted cost, in any one unit. */
struct census {
	double by_standing[CANDIDATE + 1];
	/* Of the candidates: as they are, and if all were coarse. */
	float by_grade[GRADES];
	float coarse_by_grade[GRADES];
	double all_coarse;
};

static void take_census(const struct stretch *stretch, struct census *census)
{
	LUGE_EACH_MODULE_COSTS (costs, stretch->recording) {
		LUGE_EACH_FUNCTION (index, &costs->ran) {
			const unsigned use = use_of(stretch, costs, index);
			const enum standing standing = standing_of(costs, index, use);
			const unsigned grade = grade_of(&costs->functions[index], use);
			const double calls = costs->functions[index].calls;
			const double coarse = calls * stretch->coarse_ns;
			const double cost =
				use & LUGE_USE_COARSE ? coarse : calls * stretch->exact_ns;

			census->by_standing[standing] += cost;
			if (standing != CANDIDATE)
				continue;
			census->by_grade[grade] += (float)cost;
			census->coarse_by_grade[grade] += (float)coarse;
			census->all_coarse += coarse;
		}
	}
}

/* The lowest grades that have to go, and to be coarse. */
struct grades {
	unsigned unpatched;
	unsigned coarse;
};

static double at_least(double value, double least)
{
	return value > least ? value : least;
}

/* Functions too rare to matter stay even if that leaves the budget broken, as when the protected
 * ones alone exceed it. */
static struct grades choose_grades(const struct stretch *stretch)
{
	struct census census = { 0 };
	struct grades grades = { GRADES, GRADES };

	if (stretch->cost_ns <= stretch->allowed_ns)
		return grades;
	take_census(stretch, &census);

	const double protected = census.by_standing[PROTECTED];
	double cost = census.by_standing[CANDIDATE];
	const double total = census.by_standing[GONE] + protected + cost;
	const double affordable = total * stretch->allowed_ns / stretch->cost_ns;
	const double too_rare = total / 256;
	const double aim = at_least(AIM * affordable - protected, too_rare);

	/* The last review may have cleared the calls of a block whose events came only after it.
	 * The few that are left must not answer for all. */
	if (protected + cost <= affordable || total < stretch->cost_ns / 16)
		return grades;

	const bool must_unpatch = protected + census.all_coarse > affordable;
	const double to_keep =
		(stretch->is_long ? UNPATCHING_AIM : ROUGH_AIM) * affordable - protected;
	const double least = at_least(LEAST_LEFT * census.all_coarse, too_rare);

	while (must_unpatch && grades.unpatched > 1 &&
	       census.all_coarse > at_least(to_keep, least)) {
		census.all_coarse -= census.coarse_by_grade[--grades.unpatched];
		cost -= census.by_grade[grades.unpatched];
	}
	for (grades.coarse = grades.unpatched; grades.coarse > 1 && cost > aim;) {
		grades.coarse--;
		cost -= census.by_grade[grades.coarse] - census.coarse_by_grade[grades.coarse];
	}
	return grades;
}

/* Returns the function's note. If it is spared, its calls are held against it in the whole run, so
 * they add up even if no process lives to make many. One that has had to go before is not spared,
 * since its counts are partial already. */
static uint32_t blame(const struct stretch *stretch, const struct luge_module_costs *costs,
		      uint32_t index, bool may_go)
{
	struct luge_board *board = luge_board_of(stretch->recording);
	const struct luge_cost *cost = &costs->functions[index];
	uint32_t note = luge_board_note(board, costs->module, index);
	const uint32_t own = cost->verdict;
	const uint32_t strikes = luge_verdict_strikes(own > note ? own : note);
	const uint64_t calls = (uint64_t)note + cost->calls;

	if (luge_verdict_left(note, stretch->now))
		return note;
	if (strikes && !may_go)
		return LUGE_VERDICT_TIME_MASK;
	if (may_go && (strikes || calls > LUGE_VERDICT_TIME_MASK ||
		       stretch->blamed_ns * (double)calls >= stretch->spared_ns))
		note = luge_verdict_after(strikes, stretch->now);
	else
		note = calls < LUGE_VERDICT_TIME_MASK ? (uint32_t)calls : LUGE_VERDICT_TIME_MASK;
	luge_board_set_note(board, costs->module, index, note, stretch->now);
	return note;
}

/* Returns whether the function is to change. */
static bool judge(const struct stretch *stretch, const struct luge_module_costs *costs,
		  uint32_t index, struct grades grades)
{
	struct luge_cost *cost = &costs->functions[index];
	const unsigned use = use_of(stretch, costs, index);
	const unsigned grade = grade_of(cost, use);
	const uint32_t calls = cost->calls;

	if (!calls || grade < (use & LUGE_USE_COARSE ? grades.unpatched : grades.coarse) ||
	    standing_of(costs, index, use) != CANDIDATE)
		return false;

	const uint32_t note = blame(stretch, costs, index, grade >= grades.unpatched);

	if (luge_verdict_strikes(note)) {
		cost->verdict = note;
		luge_function_set_add(&costs->condemned, index);
		return true;
	}
	if (use & LUGE_USE_COARSE || 2 * stretch->exact_ns * note < stretch->spared_ns / EXACT_PART)
		return false;
	cost->exact_ticks = cost->ticks / calls;
	cost->coarse_verdict =
		luge_verdict_after(luge_verdict_strikes(cost->coarse_verdict), stretch->now);
	luge_function_set_add(&costs->to_coarsen, index);
	return true;
}

static bool judge_functions(const struct stretch *stretch)
{
	const struct grades grades = choose_grades(stretch);
	bool has_picked = false;

	LUGE_EACH_MODULE_COSTS (costs, stretch->recording) {
		LUGE_EACH_FUNCTION (index, &costs->ran) {
			if (grades.coarse < GRADES)
				has_picked |= judge(stretch, costs, index, grades);
			luge_meter_clear_calls(costs, index);
		}
	}
	return has_picked;
}

/* As the run's debt nears a second's budget, fewer functions are spared and then none: thousands of
 * modest ones can break the budget too. */
static double cost_to_spare(const struct stretch *stretch, double work_ns)
{
	const double most = SECOND * (double)stretch->recording->options.budget / 1e6;
	const double debt = luge_board_account(luge_board_of(stretch->recording), work_ns,
					       stretch->cost_ns - stretch->allowed_ns, most);

	return (most - debt) / SPARED_PART;
}

/* The header and the board turn blank if the file is cut short, and events then cost no less. */
static void note_event_costs(const struct luge_recording *recording)
{
	const uint32_t event_ps = recording->file.header->event_cost_ps;
	const double share = luge_board_coarse_share(luge_board_of(recording));

	if (event_ps)
		account.event_ps = event_ps;
	if (share > 0)
		coarse_shares[recording->slot] = share;
}

/* The probe repeats one call. In a real program the calls are scattered, so an event also evicts
 * cache lines and stalls the pipeline. These allowances were fitted to SQLite and Duktape. */
static double real_cost_ns(double probed_ns)
{
	return 1.25 * probed_ns + 4;
}

static struct stretch read_meter(struct luge_recording *recording)
{
	struct stretch stretch = { .recording = recording,
				   .events = luge_meter.events,
				   .coarse_events = luge_meter.coarse_events,
				   .refill_ns = luge_meter.refill_ns };
	const double refill_ns =
		(account.past_refill_ns + (double)stretch.refill_ns) /
		(account.past_events + (double)(stretch.events + stretch.coarse_events + 1));

	note_event_costs(recording);

	const double share = coarse_shares[recording->slot];
	/* With a resolution, the file has the cost of a coarse event. */
	const double probed_ns =
		account.event_ps / 1000.0 / (recording->options.resolution_ns ? share : 1);
	const double exact_ns = real_cost_ns(probed_ns);
	const double coarse_ns = real_cost_ns(probed_ns * share);

	stretch.exact_ns = exact_ns + refill_ns;
	stretch.coarse_ns = coarse_ns + refill_ns;
	stretch.blamed_ns = 2 * (coarse_ns + (refill_ns < exact_ns / 2 ? refill_ns : exact_ns / 2));
	stretch.cost_ns = (double)stretch.events * stretch.exact_ns +
			  (double)stretch.coarse_events * stretch.coarse_ns;
	return stretch;
}

static bool is_too_short(const struct stretch *stretch, double spent_ns)
{
	const double cost = stretch->cost_ns;

	if (spent_ns < LEAST_WORK)
		return cost < SHORTEST_STEP || cost < FAR_OVER * stretch->allowed_ns;
	return spent_ns < WORK_WHEN_NEAR && cost > stretch->allowed_ns &&
	       cost < NEAR * stretch->allowed_ns;
}

/* Leaves in the meter what has come since the stretch was read. */
static void take_from_meter(const struct stretch *stretch, double spent_ns)
{
	const double kept = REFILL_MEMORY / (REFILL_MEMORY + spent_ns);

	luge_meter.events -= stretch->events;
	luge_meter.coarse_events -= stretch->coarse_events;
	luge_meter.refill_ns -= stretch->refill_ns;
	account.past_events =
		kept * (account.past_events + (double)(stretch->events + stretch->coarse_events));
	account.past_refill_ns = kept * (account.past_refill_ns + (double)stretch->refill_ns);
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
	const double work = at_least(spent - cost, spent / 8);

	stretch->allowed_ns = work * (double)stretch->recording->options.budget / 1e6;
	if (!is_last && is_too_short(stretch, spent)) {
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
	luge_meter.is_calm = cost < FAR_OVER * stretch->allowed_ns;
	take_from_meter(stretch, spent);
	luge_meter.span_ns -= span_ns;
	stretch->spared_ns = cost_to_spare(stretch, work);
	stretch->is_long = spent >= WORK_WHEN_NEAR;
	stretch->now = luge_verdict_now();
	return judge_functions(stretch);
}

bool luge_review(struct luge_recording *recording, enum luge_occasion occasion)
{
	if (atomic_exchange(&account.is_reviewing, true))
		return false;

	struct stretch stretch = read_meter(recording);
	const bool has_picked =
		(occasion != LUGE_REVIEW_COUNTED || stretch.cost_ns >= account.due_ns) &&
		weigh(&stretch, occasion == LUGE_REVIEW_LAST);

	account.is_reviewing = false;
	return has_picked;
}

static double measure_coarse_share(const struct luge_recording *recording)
{
	const struct luge_event_costs costs = luge_event_costs(recording->sink);

	return costs.coarse_ps && costs.coarse_ps < costs.exact_ps
		       ? (double)costs.coarse_ps / costs.exact_ps
		       : 1;
}

/* The first process measures for the run, as it does the cost in the header. */
void luge_review_prepare(const struct luge_recording *recording)
{
	struct luge_board *board = luge_board_of(recording);
	double share = luge_board_coarse_share(board);

	if (share == 0) {
		share = measure_coarse_share(recording);
		luge_board_set_coarse_share(board, share);
	}
	coarse_shares[recording->slot] = share;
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
	account.past_events = account.past_refill_ns = 0;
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
