#include "reader/index/clock_fit.h"

#include "reader/base/order.h"

#include <stdlib.h>

enum {
	READING_ERROR_NS = 5000, /* how far apart the two halves of a reading may be */
	LEAST_BASELINE_NS = 100000,
	LEAST_JUMP_NS = 1000000,
	/* A shorter piece has the usual rate, which is more exact than its own two readings. */
	LEAST_PIECE_NS = 10000000,
	/* Between two jumps, readings give a piece each second, up to so many. */
	PIECE_NS = 1000000000,
	MOST_SMOOTH_PIECES = 4096,
};

/* A time daemon changes the rate of the monotonic clock by a tenth at most. */
static const double MOST_SLEW = 0.125;
static const double SAME_RATE = 0.01;
static const double SHORTEST_TICK_NS = 1e-3;
static const double LONGEST_TICK_NS = 1e4;

struct fit {
	struct pool *pool;
	double tick_ns;
	struct clock_piece *pieces;
	size_t count;
	size_t capacity;
	bool steps_back;
};

/* Readings whose ticks rise. */
struct ascent {
	const struct clock_reading *first;
	const struct clock_reading *last;
};

static bool is_within(double value, double of, double error)
{
	return value >= of - error && value <= of + error;
}

static uint64_t fixed_length(double tick_ns)
{
	return (uint64_t)(tick_ns * 0x1p32);
}

void clock_readings_thin(struct clock_readings *readings)
{
	/* The fastest counters do not get so far in LEAST_BASELINE_NS. */
	const uint64_t many_ticks = 10 * (uint64_t)LEAST_BASELINE_NS;
	size_t kept = readings->count ? 1 : 0;

	for (size_t at = 1; at < readings->count; at++) {
		const struct clock_reading *before = &readings->all[kept - 1];
		const struct clock_reading *reading = &readings->all[at];

		if (reading->ns - before->ns >= LEAST_BASELINE_NS ||
		    reading->ticks - before->ticks + many_ticks > 2 * many_ticks)
			readings->all[kept++] = *reading;
	}
	readings->count = kept;
}

struct clock_rate clock_rate_between(struct clock_reading from, struct clock_reading to)
{
	const double ns = (double)(to.ns - from.ns);
	const double tick_ns = to.ticks > from.ticks ? ns / (double)(to.ticks - from.ticks) : 0;

	return tick_ns >= SHORTEST_TICK_NS && tick_ns <= LONGEST_TICK_NS
		       ? (struct clock_rate){ tick_ns, ns }
		       : (struct clock_rate){ 0 };
}

static int compare_rates(const void *left, const void *right)
{
	const double a = ((const struct clock_rate *)left)->tick_ns;
	const double b = ((const struct clock_rate *)right)->tick_ns;

	return (a > b) - (a < b);
}

/* Of two medians it takes the one measured over less time, which is the less likely to hold a jump.
 */
static double median_tick_ns(const struct clock_rate *rates, size_t count)
{
	const struct clock_rate *lower = &rates[(count - 1) / 2];
	const struct clock_rate *upper = &rates[count / 2];

	return (lower->baseline_ns < upper->baseline_ns ? lower : upper)->tick_ns;
}

struct clock_rate clock_rate_of(struct pool *pool, struct clock_readings readings)
{
	struct clock_rate *rates = pool_allocate(pool, readings.count, sizeof *rates);
	size_t count = 0;
	double ticks = 0;
	double ns = 0;

	for (size_t at = 1; at < readings.count; at++) {
		rates[count] = clock_rate_between(readings.all[at - 1], readings.all[at]);
		count += rates[count].baseline_ns >= LEAST_BASELINE_NS;
	}
	qsort(rates, count, sizeof *rates, compare_rates);

	const double median = count ? median_tick_ns(rates, count) : 0;

	for (size_t at = 0; at < count; at++) {
		if (is_within(rates[at].tick_ns, median, median * MOST_SLEW)) {
			ns += rates[at].baseline_ns;
			ticks += rates[at].baseline_ns / rates[at].tick_ns;
		}
	}
	pool_free(rates);
	return (struct clock_rate){ count ? ns / ticks : 0, ns };
}

struct clock_rate clock_rate_refine(struct clock_rate own, struct clock_rate other)
{
	if (!own.baseline_ns)
		return other;
	return other.baseline_ns > own.baseline_ns &&
			       is_within(other.tick_ns, own.tick_ns,
					 own.tick_ns * READING_ERROR_NS / own.baseline_ns)
		       ? other
		       : own;
}

/* It ends the pieces before it, which matters where the counter has had the same values twice. */
static void add_piece(struct fit *fit, uint64_t from_ticks, const struct clock_reading *through,
		      double tick_ns)
{
	if (fit->count && from_ticks <= fit->pieces[fit->count - 1].from_ticks)
		from_ticks = fit->pieces[--fit->count].from_ticks;
	fit->pieces = pool_reserve(fit->pool, fit->pieces, &fit->capacity, fit->count + 1,
				   sizeof *fit->pieces);
	fit->pieces[fit->count] = (struct clock_piece){ fit->count ? from_ticks : 0, through->ticks,
							through->ns, fixed_length(tick_ns) };
	fit->count++;
}

/* By how many nanoseconds the counter gained on the monotonic clock up to the next reading. */
static double gain_after(const struct fit *fit, const struct clock_reading *reading)
{
	return (double)(reading[1].ticks - reading->ticks) * fit->tick_ns -
	       (double)(reading[1].ns - reading->ns);
}

/* Whether the two steps from this reading have one rate. */
static bool is_steady(const struct clock_reading *reading)
{
	const double first = clock_rate_between(reading[0], reading[1]).tick_ns;

	return first && is_within(clock_rate_between(reading[1], reading[2]).tick_ns, first,
				  first * SAME_RATE);
}

/* An unusual rate that lasts is no jump: the machine has moved to another host, say. */
static bool jumps_after(const struct fit *fit, struct ascent ascent,
			const struct clock_reading *reading)
{
	return !is_within(gain_after(fit, reading), 0,
			  LEAST_JUMP_NS + (double)(reading[1].ns - reading->ns) * MOST_SLEW) &&
	       !(reading > ascent.first && is_steady(reading - 1)) &&
	       !(reading + 1 < ascent.last && is_steady(reading));
}

/* The readings do not say when the counter jumped. An event before the jump is no further from the
 * first than the time between the two, and one after it no further from the second. */
static void fit_jump(struct fit *fit, const struct clock_reading *before)
{
	const struct clock_reading *after = before + 1;

	add_piece(fit, before->ticks, before, fit->tick_ns);
	if (gain_after(fit, before) < 0) {
		fit->steps_back = true;
		return;
	}

	const uint64_t awake = (uint64_t)((double)(after->ns - before->ns) / fit->tick_ns);

	add_piece(fit, before->ticks + awake, after, 0);
	if (awake < (after->ticks - before->ticks) / 2)
		add_piece(fit, after->ticks - awake, after, fit->tick_ns);
}

static void fit_line(struct fit *fit, const struct clock_reading *from,
		     const struct clock_reading *to)
{
	const struct clock_rate rate = clock_rate_between(*from, *to);

	add_piece(fit, from->ticks, from,
		  rate.baseline_ns >= LEAST_PIECE_NS ? rate.tick_ns : fit->tick_ns);
}

static void fit_ascent(struct fit *fit, struct ascent ascent)
{
	const int64_t piece_ns = (int64_t)greatest(
		PIECE_NS, (uint64_t)(ascent.last->ns - ascent.first->ns) / MOST_SMOOTH_PIECES);
	const struct clock_reading *from = ascent.first;

	for (const struct clock_reading *at = from; at < ascent.last; at++) {
		if (jumps_after(fit, ascent, at)) {
			fit_line(fit, from, at);
			fit_jump(fit, at);
			from = at + 1;
		} else if (at[1].ns - from->ns >= piece_ns || at + 1 == ascent.last) {
			fit_line(fit, from, at + 1);
			from = at + 1;
		}
	}
	add_piece(fit, ascent.last->ticks, ascent.last, fit->tick_ns);
}

static int compare_ascents(const void *left, const void *right)
{
	return order_of(((const struct ascent *)left)->first->ticks,
			((const struct ascent *)right)->first->ticks);
}

struct trace_clock clock_fit(struct pool *pool, struct clock_readings readings, double tick_ns,
			     bool *steps_back)
{
	struct fit fit = { .pool = pool, .tick_ns = tick_ns };
	struct ascent *ascents = NULL;
	size_t count = 0;
	size_t capacity = 0;
	/* The first reading describes the process, and no event comes before the second. */
	const size_t first = readings.count > 1 && readings.all[1].ticks <= readings.all->ticks;

	for (size_t at = first; at < readings.count; at++) {
		if (!count || readings.all[at].ticks <= readings.all[at - 1].ticks) {
			ascents =
				pool_reserve(pool, ascents, &capacity, count + 1, sizeof *ascents);
			ascents[count++].first = &readings.all[at];
		}
		ascents[count - 1].last = &readings.all[at];
	}
	if (count > 1)
		qsort(ascents, count, sizeof *ascents, compare_ascents);
	for (size_t at = 0; at < count; at++)
		fit_ascent(&fit, ascents[at]);
	pool_free(ascents);
	*steps_back |= fit.steps_back || count > 1;
	return (struct trace_clock){ fixed_length(tick_ns), fit.pieces, fit.count };
}
