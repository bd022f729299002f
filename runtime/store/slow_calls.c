#include "runtime/store/slow_calls.h"

#include "runtime/base/clock.h"
#include "runtime/store/incidents.h"

#include <string.h>

enum { TRIES = 8 };

/* `source` begins with a struct luge_slow_call, as the row does. */
static void publish(struct luge_slow_call *row, const void *source, size_t size)
{
	const size_t skipped = sizeof row->number;

	memcpy((char *)row + skipped, (const char *)source + skipped, size - skipped);
	luge_slow_renumber(row, LUGE_SLOW_BUSY, ((const struct luge_slow_call *)source)->number);
}

/* The list is a ring. It wraps early while it cannot grow. */
static struct luge_slow_call *place_in_list(struct luge_directory *directory, uint64_t number)
{
	struct luge_table *list = &directory->tables[LUGE_TABLE_SLOW_CALLS];
	const uint32_t index = (uint32_t)((number - 1) % list->most_rows);

	/* A row at a time, so that it grows as far as it can. */
	while (luge_table_count(list) <= index && !luge_table_reach(list, luge_table_count(list)))
		continue;

	const uint32_t count = luge_table_count(list);

	return count ? luge_table_row(list, index % count) : NULL;
}

static void add_to_list(struct luge_directory *directory, const struct luge_slow_call *call)
{
	struct luge_slow_call *row = place_in_list(directory, call->number);
	const uint64_t before = row ? luge_slow_number(row) : LUGE_SLOW_BUSY;

	if (before < call->number && luge_slow_renumber(row, before, LUGE_SLOW_BUSY))
		publish(row, call, sizeof *call);
}

static bool is_within_rate_limit(struct luge_directory *directory, uint64_t now)
{
	_Atomic uint64_t *earned_back = &directory->shared->earned_back_ticks;
	uint64_t before = *earned_back;

	do {
		if (before > now + (LUGE_BURST - 1) * directory->second)
			return false;
	} while (!atomic_compare_exchange_weak(earned_back, &before,
					       (before > now ? before : now) + directory->second));
	return true;
}

/* A row that has been made LUGE_SLOW_BUSY, or NULL. */
struct place {
	struct luge_incident *row;
	uint32_t index;
};

static struct place place_at(struct luge_directory *directory, uint32_t index)
{
	return (struct place){ luge_table_row(luge_incident_table(directory), index), index };
}

/* Of two triggers' calls the more severe may be the milder trigger's only one, so the worst recent
 * call of each trigger stays. */
static struct place displace_mildest(struct luge_directory *directory)
{
	struct luge_incident recent[LUGE_BURST];
	uint32_t rows[LUGE_BURST];
	size_t count = 0;
	size_t mildest = LUGE_BURST;

	for (size_t i = 0; i < LUGE_BURST; i++) {
		rows[count] = directory->shared->recent[i] - 1;
		count += luge_incident_read(directory, rows[count], &recent[count]);
	}
	for (size_t i = 0; i < count; i++) {
		const double severity = luge_incident_severity(&recent[i]);
		bool is_outdone = false;

		for (size_t j = 0; j < count; j++)
			is_outdone |= rows[j] != rows[i] &&
				      recent[j].call.trigger == recent[i].call.trigger &&
				      luge_incident_severity(&recent[j]) >= severity;
		if (is_outdone &&
		    (mildest == LUGE_BURST || severity < luge_incident_severity(&recent[mildest])))
			mildest = i;
	}
	if (mildest == LUGE_BURST ||
	    !luge_incident_let_go(
		    directory,
		    (struct luge_holder){ recent[mildest].call.number, rows[mildest], false },
		    LUGE_SLOW_BUSY, &directory->shared->told.displaced))
		return (struct place){ 0 };
	return place_at(directory, rows[mildest]);
}

static struct place replace_least_valuable(struct luge_directory *directory)
{
	const struct luge_standing standing = luge_incidents_standing(directory);
	struct luge_holder victim = { 0 };
	double least = LUGE_PRICELESS;

	for (struct luge_incident_search at = { 0 }; luge_incident_next(directory, &at);) {
		const double value = luge_incident_value(directory, &standing, at.holder);

		if (value > 0 && value < least) {
			least = value;
			victim = at.holder;
		}
	}
	if (!luge_incident_evict(directory, victim, LUGE_SLOW_BUSY))
		return (struct place){ 0 };
	return place_at(directory, victim.row);
}

static struct place take_row(struct luge_directory *directory)
{
	struct luge_table *table = luge_incident_table(directory);
	uint32_t index = 0;

	do {
		for (; index < luge_table_count(table); index++) {
			struct luge_slow_call *row = luge_table_row(table, index);

			if (row && !luge_slow_number(row) &&
			    luge_slow_renumber(row, 0, LUGE_SLOW_BUSY))
				return place_at(directory, index);
		}
	} while (!luge_table_reach(table, index));
	return replace_least_valuable(directory);
}

/* Which of the recent admissions has been let go since, or LUGE_BURST. */
static uint32_t find_vacancy(struct luge_directory *directory)
{
	uint32_t seat = 0;

	for (; seat < LUGE_BURST; seat++) {
		const struct luge_slow_call *row = luge_table_row(
			luge_incident_table(directory), directory->shared->recent[seat] - 1);

		if (row && !luge_slow_number(row))
			break;
	}
	return seat;
}

static struct place admit(struct luge_directory *directory, uint64_t now)
{
	struct luge_shared_directory *shared = directory->shared;
	const uint32_t vacancy = find_vacancy(directory);
	const bool is_allowed = vacancy < LUGE_BURST || is_within_rate_limit(directory, now);
	struct place place = { 0 };

	for (int i = 0; !is_allowed && !place.row && i < TRIES; i++)
		place = displace_mildest(directory);
	if (place.row)
		return place;
	for (int i = 0; !place.row && i < TRIES; i++)
		place = take_row(directory);
	if (place.row)
		shared->recent[vacancy < LUGE_BURST ? vacancy : shared->admissions++ % LUGE_BURST] =
			place.index + 1;
	return place;
}

static struct luge_incident *find_incident(struct luge_directory *directory, uint64_t number)
{
	struct luge_table *table = luge_incident_table(directory);

	for (uint32_t index = 0; index < luge_table_count(table); index++) {
		struct luge_incident *row = luge_table_row(table, index);

		if (row && luge_slow_number(&row->call) == number)
			return row;
	}
	return NULL;
}

/* The row stays visible meanwhile. The exchange fails if another call has taken it, whose end is
 * another, so that call's length is safe. */
static bool update(struct luge_slow_call *row, const struct luge_slow_call *call,
		   uint64_t until_ticks)
{
	uint64_t end = row ? __atomic_load_n(&row->end_ticks, __ATOMIC_SEQ_CST) : 0;

	if (!row || luge_slow_number(row) != call->number ||
	    !__atomic_compare_exchange_n(&row->end_ticks, &end, call->end_ticks, false,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		return false;
	row->flags = call->flags;
	if (until_ticks)
		((struct luge_incident *)row)->until_ticks = until_ticks;
	return true;
}

void luge_slow_calls_update(struct luge_directory *directory, const struct luge_slow_call *call)
{
	update(place_in_list(directory, call->number), call, 0);
	update((struct luge_slow_call *)find_incident(directory, call->number), call, 0);
}

static void want_until(struct luge_directory *directory, uint64_t ticks)
{
	uint64_t before = directory->wanted_until_ticks;

	while (before < ticks &&
	       !atomic_compare_exchange_weak(&directory->wanted_until_ticks, &before, ticks))
		continue;
}

bool luge_slow_calls_add(struct luge_directory *directory, struct luge_slow_call *call,
			 uint64_t threshold_ticks)
{
	struct luge_file_header *header = directory->file->header;
	const uint64_t now = luge_clock_ticks();
	const uint64_t length = call->end_ticks - call->start_ticks;
	const bool is_new = !call->number;

	want_until(directory, now);
	if (is_new)
		call->number = ++directory->shared->last_slow_call;
	if (!update(place_in_list(directory, call->number), call, 0))
		add_to_list(directory, call);
	if (is_new)
		luge_count(&header->slow_calls, 1);
	else if (update((struct luge_slow_call *)find_incident(directory, call->number), call, now))
		return false;
	else
		luge_count(&header->slow_skipped, -1);

	/* What led up to the call is wanted too, for as long again as it took. */
	const struct luge_incident incident = {
		.call = *call,
		.since_ticks = call->start_ticks > length ? call->start_ticks - length : 1,
		.until_ticks = now,
		.threshold_ticks = threshold_ticks,
		.owner_row = directory->self.row,
	};
	const struct place place = admit(directory, now);
	const bool was_holder = place.row && place.row->was_holder;

	if (place.row)
		publish(&place.row->call, &incident, sizeof incident);
	else
		luge_count(&header->slow_skipped, 1);
	return was_holder;
}

void luge_slow_calls_retract(struct luge_directory *directory, uint64_t number)
{
	struct luge_file_header *header = directory->file->header;

	luge_count(&header->slow_calls, -1);
	luge_slow_renumber(place_in_list(directory, number), number, 0);
	if (!luge_slow_renumber((struct luge_slow_call *)find_incident(directory, number), number,
				0))
		luge_count(&header->slow_skipped, -1);
}
