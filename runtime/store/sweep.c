#include "runtime/store/sweep.h"

#include "runtime/base/clock.h"
#include "runtime/store/incidents.h"
#include "runtime/store/members.h"

struct sweep {
	struct luge_directory *directory;
	uint64_t start;
	struct luge_standing standing;
};

/* Marks are times and not bits, so that sweeps can overlap and none has to clear them. */
static void mark_needed_processes(const struct sweep *sweep)
{
	struct luge_directory *directory = sweep->directory;

	for (struct luge_incident_search at = { 0 }; luge_incident_next(directory, &at);) {
		const struct luge_owner owner = { at.incident.owner_row, at.incident.call.process };
		struct luge_segment_row *row = luge_owner_row(directory, owner);

		if (row && luge_claim_of(row).state == LUGE_RELEASED)
			luge_incident_hold(directory, at.holder, row);
		luge_members_need(directory, owner, sweep->start);
	}
	for (struct luge_segment_search at = { 0 }; luge_segment_next(directory, &at);)
		if (at.claim.state >= LUGE_RUNNING && at.claim.state != LUGE_RELEASED)
			luge_members_need(directory, at.row->process.names, sweep->start);
}

/* A block that its holder no longer keeps may pass to another incident. */
static bool is_wanted(const struct sweep *sweep, const struct luge_segment_search *at)
{
	struct luge_segment_row *row = at->row;

	if (luge_incident_exists(sweep->directory, row->holder))
		return true;

	const struct luge_holder holder = luge_incidents_wanting(
		sweep->directory, &sweep->standing, at->claim.owner.process, row->block);

	if (holder.number)
		luge_incident_hold(sweep->directory, holder, row);
	return holder.number;
}

static bool is_needed(const struct sweep *sweep, const struct luge_segment_search *at)
{
	const struct luge_claim claim = at->claim;

	if (claim.state == LUGE_FREE || claim.state >= LUGE_RUNNING)
		return true;
	if (claim.state == LUGE_JOINING)
		return !luge_claim_has_pid(sweep->directory, claim) ||
		       !luge_pid_has_gone(claim.owner.process);

	const enum luge_state owner = luge_owner_state(sweep->directory, claim.owner);

	if (claim.state == LUGE_BUSY)
		return owner == LUGE_RUNNING || owner == LUGE_LEAVING;
	if (owner == LUGE_FREE)
		return false;
	if (claim.state == LUGE_KEPT || (claim.state == LUGE_RING && owner == LUGE_RELEASED))
		return is_wanted(sweep, at);
	return true;
}

/* Processes go first: a reader passes over blocks that have none, but would show those that have
 * only lost their names. */
uint32_t luge_sweep(struct luge_directory *directory)
{
	struct sweep sweep = { .directory = directory, .start = luge_clock_ticks() };
	uint32_t freed = 0;

	if (!luge_table_is_mapped(&directory->tables[LUGE_TABLE_SEGMENTS]) ||
	    !luge_table_is_mapped(&directory->tables[LUGE_TABLE_INCIDENTS]))
		return 0;
	sweep.standing = luge_incidents_standing(directory);
	mark_needed_processes(&sweep);
	for (struct luge_segment_search at = { 0 }; luge_segment_next(directory, &at);)
		if (at.claim.state == LUGE_RELEASED && at.row->process.needed_ticks < sweep.start)
			freed += luge_segment_free(directory, at.row, at.claim);
	for (struct luge_segment_search at = { 0 }; luge_segment_next(directory, &at);)
		if (!is_needed(&sweep, &at))
			freed += luge_segment_free(directory, at.row, at.claim);
	return freed;
}
