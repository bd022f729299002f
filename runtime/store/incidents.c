#include "runtime/store/incidents.h"

/* An incident's value falls to half while this many more slow calls come. */
enum { FIRST_HALVING = 8 };

uint64_t luge_slow_number(const struct luge_slow_call *row)
{
	return __atomic_load_n(&row->number, __ATOMIC_SEQ_CST);
}

bool luge_slow_renumber(struct luge_slow_call *row, uint64_t from, uint64_t to)
{
	return row && __atomic_compare_exchange_n(&row->number, &from, to, false, __ATOMIC_SEQ_CST,
						  __ATOMIC_SEQ_CST);
}

/* As in a seqlock: the fence keeps the copying ahead of the second reading of the number. */
bool luge_incident_read(struct luge_directory *directory, uint32_t index,
			struct luge_incident *copy)
{
	const struct luge_incident *row = luge_table_row(luge_incident_table(directory), index);
	const uint64_t number = row ? luge_slow_number(&row->call) : 0;

	if (!number || number == LUGE_SLOW_BUSY)
		return false;
	*copy = *row;
	atomic_thread_fence(memory_order_acquire);
	return luge_slow_number(&row->call) == number && copy->call.number == number;
}

bool luge_incident_next(struct luge_directory *directory, struct luge_incident_search *search)
{
	while (search->next < luge_table_count(luge_incident_table(directory))) {
		const uint32_t index = search->next++;

		if (luge_incident_read(directory, index, &search->incident)) {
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
		holder.number ? luge_table_row(luge_incident_table(directory), holder.row) : NULL;

	return row && luge_slow_number(row) == holder.number;
}

double luge_incident_severity(const struct luge_incident *incident)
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
		if (luge_incident_severity(&at.incident) > worst[trigger]) {
			worst[trigger] = luge_incident_severity(&at.incident);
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
	const double severity = luge_incident_severity(incident);

	if (number == standing->latest.number || is_worst(standing, &incident->call))
		return LUGE_PRICELESS;
	return severity * severity / (double)(age + FIRST_HALVING);
}

double luge_incident_value(struct luge_directory *directory, const struct luge_standing *standing,
			   struct luge_holder holder)
{
	struct luge_incident incident;

	if (!holder.number || !luge_incident_read(directory, holder.row, &incident) ||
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
	struct luge_incident *row = luge_table_row(luge_incident_table(directory), holder.row);

	segment->holder = holder;
	if (row && holder.number)
		row->was_holder = true;
}

bool luge_incident_let_go(struct luge_directory *directory, struct luge_holder holder, uint64_t to,
			  uint64_t *cause)
{
	if (!holder.number ||
	    !luge_slow_renumber(luge_table_row(luge_incident_table(directory), holder.row),
				holder.number, to))
		return false;
	luge_count(&directory->file->header->slow_skipped, 1);
	if (cause)
		luge_count(cause, 1);
	return true;
}

bool luge_incident_evict(struct luge_directory *directory, struct luge_holder holder, uint64_t to)
{
	const struct luge_standing standing = luge_incidents_standing(directory);

	return luge_incident_value(directory, &standing, holder) < LUGE_PRICELESS &&
	       luge_incident_let_go(directory, holder, to, &directory->shared->told.evicted);
}

void luge_incidents_lose(struct luge_directory *directory, struct luge_span_of_stream block,
			 enum luge_loss loss)
{
	uint64_t *cause = loss == LUGE_LOSS_MAX_SIZE ? &directory->shared->told.evicted : NULL;

	for (struct luge_incident_search at = { 0 }; luge_incident_next(directory, &at);) {
		const struct luge_slow_call *call = &at.incident.call;

		if (call->stream == block.stream && !(call->flags & LUGE_SLOW_RUNNING) &&
		    overlaps(block, call->end_ticks, call->end_ticks))
			luge_incident_let_go(directory, at.holder, 0, cause);
	}
}
