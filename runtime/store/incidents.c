#include "runtime/store/incidents.h"

#include "runtime/base/clock.h"

#include <string.h>

/* An incident's value falls to half while this many more slow calls come. */
enum { FIRST_HALVING = 8 };

enum { TRIES = 8 };

static struct luge_table *incidents_of(struct luge_directory *directory)
{
	return &directory->tables[LUGE_TABLE_INCIDENTS];
}

/* A row's number is its claim: whoever exchanges it for LUGE_SLOW_BUSY may write the rest. */
static uint64_t number_in(const struct luge_slow_call *row)
{
	return __atomic_load_n(&row->number, __ATOMIC_SEQ_CST);
}

static bool renumber(struct luge_slow_call *row, uint64_t from, uint64_t to)
{
	return row && __atomic_compare_exchange_n(&row->number, &from, to, false, __ATOMIC_SEQ_CST,
						  __ATOMIC_SEQ_CST);
}

/* `source` begins with a struct luge_slow_call, as the row does. */
static void publish(struct luge_slow_call *row, const void *source, size_t size)
{
	const size_t skipped = sizeof row->number;

	memcpy((char *)row + skipped, (const char *)source + skipped, size - skipped);
	renumber(row, LUGE_SLOW_BUSY, ((const struct luge_slow_call *)source)->number);
}

/* As in a seqlock: the fence keeps the copying ahead of the second reading of the number. */
static bool read_incident(struct luge_directory *directory, uint32_t index,
			  struct luge_incident *copy)
{
	const struct luge_incident *row = luge_table_row(incidents_of(directory), index);
	const uint64_t number = row ? number_in(&row->call) : 0;

	if (!number || number == LUGE_SLOW_BUSY)
		return false;
	*copy = *row;
	atomic_thread_fence(memory_order_acquire);
	return number_in(&row->call) == number && copy->call.number == number;
}

bool luge_incident_next(struct luge_directory *directory, struct luge_incident_search *search)
{
	while (search->next < luge_table_count(incidents_of(directory))) {
		const uint32_t index = search->next++;

		if (read_incident(directory, index, &search->incident)) {
			search->holder =
				(struct luge_holder){ search->incident.call.number, index, false };
			return true;
		}
	}
	return false;
}

bool luge_incident_exists(struct luge_directory *directory, struct luge_holder holder)
{
	const struct luge_slow_call *row =
		holder.number ? luge_table_row(incidents_of(directory), holder.row) : NULL;

	return row && number_in(row) == holder.number;
}

/* How many times its threshold it took, so that triggers of any scale compare. */
static double severity_of(const struct luge_incident *incident)
{
	return (double)(incident->call.end_ticks - incident->call.start_ticks + 1) /
	       (double)(incident->threshold_ticks + 1);
}

struct luge_standing luge_incidents_standing(struct luge_directory *directory)
{
	struct luge_standing standing = { .last_number = directory->shared->last_slow_call };
	double worst[LUGE_MAX_TRIGGERS + 1] = { 0 };
	uint64_t latest = 0;

	for (struct luge_incident_search at = { 0 }; luge_incident_next(directory, &at);) {
		const uint32_t trigger = at.incident.call.trigger % (LUGE_MAX_TRIGGERS + 1);

		if (at.incident.until_ticks >= latest) {
			latest = at.incident.until_ticks;
			standing.latest = at.holder;
		}
		if (severity_of(&at.incident) > worst[trigger]) {
			worst[trigger] = severity_of(&at.incident);
			standing.worst[trigger] = at.holder;
		}
	}
	return standing;
}

static bool is_worst(const struct luge_standing *standing, const struct luge_slow_call *call)
{
	return standing->worst[call->trigger % (LUGE_MAX_TRIGGERS + 1)].number == call->number;
}

/* A call that is twice as slow stays about four times as long. */
static double value_of(const struct luge_standing *standing, const struct luge_incident *incident)
{
	const uint64_t number = incident->call.number;
	const uint64_t age = standing->last_number > number ? standing->last_number - number : 0;
	const double severity = severity_of(incident);

	if (number == standing->latest.number || is_worst(standing, &incident->call))
		return LUGE_PRICELESS;
	return severity * severity / (double)(age + FIRST_HALVING);
}

double luge_incident_value(struct luge_directory *directory, const struct luge_standing *standing,
			   struct luge_holder holder)
{
	struct luge_incident incident;

	if (!holder.number || !read_incident(directory, holder.row, &incident) ||
	    incident.call.number != holder.number)
		return 0;
	return value_of(standing, &incident);
}

static bool overlaps(struct luge_span_of_stream block, uint64_t since, uint64_t until)
{
	return block.first_ticks && block.first_ticks <= until &&
	       (!block.last_ticks || block.last_ticks >= since);
}

/* The exit is stored just after the call's end, and may begin a block. */
static bool is_at_core(struct luge_span_of_stream block, const struct luge_incident *incident)
{
	return block.stream == incident->call.stream &&
	       overlaps(block, incident->call.start_ticks, incident->until_ticks);
}

/* What had left the ring by the end of a call is no context of it, though an earlier incident may
 * have kept it. Otherwise each call of a storm would hold on to the one before. */
static bool wants(const struct luge_incident *incident, struct luge_span_of_stream block)
{
	return is_at_core(block, incident) ||
	       (overlaps(block, incident->since_ticks, incident->until_ticks) &&
		(!block.copied_ticks || block.copied_ticks >= incident->until_ticks));
}

struct luge_holder luge_incidents_wanting(struct luge_directory *directory,
					  const struct luge_standing *standing, uint32_t process,
					  struct luge_span_of_stream block)
{
	struct luge_holder best = { 0 };
	double best_value = 0;
	bool is_core = false;

	for (struct luge_incident_search at = { 0 }; luge_incident_next(directory, &at);) {
		const struct luge_incident *incident = &at.incident;

		if (incident->call.process != process || !wants(incident, block))
			continue;
		is_core |= is_at_core(block, incident);
		if (value_of(standing, incident) >= best_value) {
			best_value = value_of(standing, incident);
			best = at.holder;
		}
	}
	best.is_core = is_core;
	return best;
}

void luge_incident_hold(struct luge_directory *directory, struct luge_holder holder,
			struct luge_segment_row *segment)
{
	struct luge_incident *row = luge_table_row(incidents_of(directory), holder.row);

	segment->holder = holder;
	if (row && holder.number)
		row->was_holder = true;
}

/* `cause` is a counter in the directory, or NULL. */
static bool let_go(struct luge_directory *directory, struct luge_holder holder, uint64_t to,
		   uint64_t *cause)
{
	if (!holder.number ||
	    !renumber(luge_table_row(incidents_of(directory), holder.row), holder.number, to))
		return false;
	luge_count(&directory->file->header->slow_skipped, 1);
	if (cause)
		luge_count(cause, 1);
	return true;
}

void luge_incident_evict(struct luge_directory *directory, struct luge_holder holder)
{
	let_go(directory, holder, 0, &directory->shared->told.evicted);
}

void luge_incidents_lose(struct luge_directory *directory, struct luge_span_of_stream block,
			 enum luge_loss loss)
{
	uint64_t *cause = loss == LUGE_LOSS_MAX_SIZE ? &directory->shared->told.evicted : NULL;

	for (struct luge_incident_search at = { 0 }; luge_incident_next(directory, &at);) {
		const struct luge_slow_call *call = &at.incident.call;

		if (call->stream == block.stream && !(call->flags & LUGE_SLOW_RUNNING) &&
		    overlaps(block, call->end_ticks, call->end_ticks))
			let_go(directory, at.holder, 0, cause);
	}
}

/* The list is a ring. It wraps early while it cannot grow. */
static struct luge_slow_call *place_in_list(struct luge_directory *directory, uint64_t number)
{
	struct luge_table *list = &directory->tables[LUGE_TABLE_SLOW_CALLS];
	const uint32_t index = (uint32_t)((number - 1) % list->most_rows);
	uint32_t first;

	while (luge_table_count(list) <= index && !luge_table_add(list, 1, &first))
		continue;

	const uint32_t count = luge_table_count(list);

	return count ? luge_table_row(list, index % count) : NULL;
}

static void add_to_list(struct luge_directory *directory, const struct luge_slow_call *call)
{
	struct luge_slow_call *row = place_in_list(directory, call->number);
	const uint64_t before = row ? number_in(row) : LUGE_SLOW_BUSY;

	if (before < call->number && renumber(row, before, LUGE_SLOW_BUSY))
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
	return (struct place){ luge_table_row(incidents_of(directory), index), index };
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
		count += read_incident(directory, rows[count], &recent[count]);
	}
	for (size_t i = 0; i < count; i++) {
		const double severity = severity_of(&recent[i]);
		bool is_outdone = false;

		for (size_t j = 0; j < count; j++)
			is_outdone |= rows[j] != rows[i] &&
				      recent[j].call.trigger == recent[i].call.trigger &&
				      severity_of(&recent[j]) >= severity;
		if (is_outdone &&
		    (mildest == LUGE_BURST || severity < severity_of(&recent[mildest])))
			mildest = i;
	}
	if (mildest == LUGE_BURST ||
	    !let_go(directory,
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
		if (value_of(&standing, &at.incident) < least) {
			least = value_of(&standing, &at.incident);
			victim = at.holder;
		}
	}
	if (!let_go(directory, victim, LUGE_SLOW_BUSY, &directory->shared->told.evicted))
		return (struct place){ 0 };
	return place_at(directory, victim.row);
}

static struct place take_row(struct luge_directory *directory)
{
	struct luge_table *table = incidents_of(directory);
	uint32_t index = 0;

	do {
		for (; index < luge_table_count(table); index++) {
			struct luge_slow_call *row = luge_table_row(table, index);

			if (row && !number_in(row) && renumber(row, 0, LUGE_SLOW_BUSY))
				return place_at(directory, index);
		}
	} while (!luge_table_add(table, 1, &index));
	return replace_least_valuable(directory);
}

/* Which of the recent admissions has been let go since, or LUGE_BURST. */
static uint32_t find_vacancy(struct luge_directory *directory)
{
	uint32_t seat = 0;

	for (; seat < LUGE_BURST; seat++) {
		const struct luge_slow_call *row = luge_table_row(
			incidents_of(directory), directory->shared->recent[seat] - 1);

		if (row && !number_in(row))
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
	struct luge_table *table = incidents_of(directory);

	for (uint32_t index = 0; index < luge_table_count(table); index++) {
		struct luge_incident *row = luge_table_row(table, index);

		if (row && number_in(&row->call) == number)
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

	if (!row || number_in(row) != call->number ||
	    !__atomic_compare_exchange_n(&row->end_ticks, &end, call->end_ticks, false,
					 __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		return false;
	row->flags = call->flags;
	if (until_ticks)
		((struct luge_incident *)row)->until_ticks = until_ticks;
	return true;
}

void luge_incidents_update(struct luge_directory *directory, const struct luge_slow_call *call)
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

bool luge_incidents_add(struct luge_directory *directory, struct luge_slow_call *call,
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

void luge_incidents_retract(struct luge_directory *directory, uint64_t number)
{
	struct luge_file_header *header = directory->file->header;

	luge_count(&header->slow_calls, -1);
	renumber(place_in_list(directory, number), number, 0);
	if (!renumber((struct luge_slow_call *)find_incident(directory, number), number, 0))
		luge_count(&header->slow_skipped, -1);
}
