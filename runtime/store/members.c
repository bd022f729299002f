#include "runtime/store/members.h"

#include "runtime/base/clock.h"

#include <errno.h>
#include <signal.h>

enum {
	MOST_GENERATIONS = 4096,
	/* The pause after a survey is this many times as long as it took, but a tenth of a second
	 * at most. */
	PAUSE_AFTER_SURVEY = 100,
	LEAST_SURVEYS_A_SECOND = 10,
	/* Nothing can be asked about a process in another pid namespace. It counts as gone this
	 * long after it has said that it is leaving. */
	LEAVING_SECONDS = 60,
};

void luge_member_join(struct luge_directory *directory, uint32_t index, uint32_t pid,
		      struct luge_owner names)
{
	struct luge_segment_row *row = luge_segment_row(directory, index);

	directory->self = (struct luge_owner){ index + 1, directory->file->process };
	if (!row)
		return;
	row->process.seen_ticks = luge_clock_ticks();
	row->process.needed_ticks = 0;
	row->process.pid_namespace = directory->pid_namespace;
	row->process.names = names;
	row->process.pid = pid;
	luge_claim_change(row, luge_claim_of(row), LUGE_RUNNING, directory->self);
	directory->shared->joined_since_trimming++;
}

static bool may_be_alive(struct luge_claim claim)
{
	return claim.state == LUGE_RUNNING || claim.state == LUGE_LEAVING;
}

void luge_member_succeed(struct luge_directory *directory)
{
	const struct luge_segment_row *own = luge_owner_row(directory, directory->self);

	for (struct luge_segment_search at = { 0 }; own && luge_segment_next(directory, &at);)
		if (may_be_alive(at.claim) && at.row != own &&
		    at.row->process.pid == own->process.pid &&
		    at.row->process.pid_namespace == own->process.pid_namespace)
			luge_claim_change(at.row, at.claim, LUGE_ENDED, at.claim.owner);
}

void luge_member_set_state(struct luge_directory *directory, enum luge_state state)
{
	struct luge_segment_row *row = luge_owner_row(directory, directory->self);

	if (!row)
		return;
	row->process.seen_ticks = luge_clock_ticks();
	luge_claim_change(row, luge_claim_of(row), state, directory->self);
}

void luge_member_expect_child(struct luge_directory *directory)
{
	luge_members_need(directory, directory->self, luge_clock_ticks() + directory->second);
}

void luge_members_need(struct luge_directory *directory, struct luge_owner owner, uint64_t ticks)
{
	for (int i = 0; i < MOST_GENERATIONS; i++) {
		struct luge_segment_row *row = luge_owner_row(directory, owner);

		if (!row)
			return;

		uint64_t before = row->process.needed_ticks;

		while (before < ticks &&
		       !atomic_compare_exchange_weak(&row->process.needed_ticks, &before, ticks))
			continue;
		owner = row->process.names;
	}
}

/* A pid that has been given out again only makes its first owner seem to last longer. */
bool luge_pid_has_gone(uint32_t pid)
{
	return pid && pid <= INT32_MAX && luge_os_may(LUGE_CALLS_STORE) && kill((pid_t)pid, 0) &&
	       errno == ESRCH;
}

/* To be found running is a sign of life, so a quiet process that dies is not taken for an old one.
 */
static void ask_about(struct luge_directory *directory, const struct luge_segment_search *at,
		      uint64_t now)
{
	const bool is_leaving = at->claim.state == LUGE_LEAVING;
	const uint32_t pid = at->row->process.pid;
	const bool can_ask = at->row->process.pid_namespace == directory->pid_namespace;
	const bool is_overdue =
		pid && is_leaving &&
		now > at->row->process.seen_ticks + LEAVING_SECONDS * directory->second;

	if (can_ask ? luge_pid_has_gone(pid) : is_overdue)
		luge_claim_change(at->row, at->claim, is_leaving ? LUGE_ENDED : LUGE_DIED,
				  at->claim.owner);
	else if (can_ask && !is_leaving)
		at->row->process.seen_ticks = now;
}

bool luge_members_survey_is_due(const struct luge_directory *directory)
{
	return luge_clock_ticks() >= directory->shared->next_survey_ticks;
}

void luge_members_make_survey_due(struct luge_directory *directory)
{
	directory->shared->next_survey_ticks = 0;
}

void luge_members_survey(struct luge_directory *directory)
{
	const uint64_t longest_pause = directory->second / LEAST_SURVEYS_A_SECOND;
	const bool is_due = luge_members_survey_is_due(directory);
	const uint64_t now = luge_clock_ticks();

	if (is_due)
		directory->shared->next_survey_ticks = now + longest_pause;
	for (struct luge_segment_search at = { 0 }; luge_segment_next(directory, &at);)
		if (at.claim.state == LUGE_LEAVING || (at.claim.state == LUGE_RUNNING && is_due))
			ask_about(directory, &at, now);

	const uint64_t pause = (luge_clock_ticks() - now) * PAUSE_AFTER_SURVEY;

	if (is_due && pause < longest_pause)
		directory->shared->next_survey_ticks = now + pause;
}

struct candidate {
	uint64_t seen_ticks;
	uint32_t index;
};

/* Fills `oldest` in order, and returns how many there are. */
static uint32_t find_oldest(struct luge_directory *directory, enum luge_state state,
			    struct candidate *oldest, uint32_t most)
{
	uint32_t count = 0;

	for (struct luge_segment_search at = { 0 }; luge_segment_next(directory, &at);) {
		if (at.claim.state != state)
			continue;

		const struct candidate found = { at.row->process.seen_ticks, at.index };
		uint32_t place = count;

		count += count < most;
		for (; place && oldest[place - 1].seen_ticks > found.seen_ticks; place--)
			if (place < most)
				oldest[place] = oldest[place - 1];
		if (place < most)
			oldest[place] = found;
	}
	return count;
}

void luge_members_release(struct luge_directory *directory, enum luge_state state, uint32_t count)
{
	struct luge_directory_chunk *told = &directory->shared->told;
	const uint32_t spared = state == LUGE_DIED;
	struct candidate oldest[LUGE_MOST_RELEASED + 1];

	count = find_oldest(directory, state, oldest,
			    (count < LUGE_MOST_RELEASED ? count : LUGE_MOST_RELEASED) + spared);
	for (uint32_t i = 0; i + spared < count; i++) {
		struct luge_segment_row *row = luge_segment_row(directory, oldest[i].index);
		const struct luge_claim claim = row ? luge_claim_of(row) : (struct luge_claim){ 0 };

		if (row && claim.state == state &&
		    row->process.seen_ticks == oldest[i].seen_ticks &&
		    luge_claim_change(row, claim, LUGE_RELEASED, claim.owner))
			luge_count(state == LUGE_DIED ? &told->dropped_died : &told->dropped_ended,
				   1);
	}
}
