#include "runtime/store/room.h"

#include "runtime/base/clock.h"
#include "runtime/store/incidents.h"
#include "runtime/store/members.h"
#include "runtime/store/sweep.h"

enum {
	MOST_GONE = 1024, /* processes that ended well, and as many that died */
	TRIM_EVERY = LUGE_MOST_RELEASED / 2,
	ENDED_AT_ONCE = 16, /* this part of them goes at a time */
	PART_FOR_LOGS = 8,
	/* A disk that is full for less than this is not worth an incident. */
	PATIENCE_SECONDS = 60,
	TRIES = 64,
};

struct seat {
	struct luge_segment_row *row;
	struct luge_claim claim;
};

/* Who has the file. */
struct census {
	uint32_t ended; /* processes, as is the next */
	uint32_t died;
	uint32_t live_segments; /* of rings, as is the next */
	uint32_t died_segments;
	uint32_t kept_segments;
	uint32_t log_segments; /* that are no longer added to */
	int32_t free_segments;
	struct seat oldest_log;
};

static void count_segment(struct luge_directory *directory, struct census *census,
			  const struct luge_segment_search *at)
{
	const enum luge_state state = at->claim.state;
	const enum luge_state owner =
		state == LUGE_RING ? luge_owner_state(directory, at->claim.owner) : LUGE_FREE;
	const uint64_t closed = state == LUGE_LOG ? at->row->block.last_ticks : 0;

	census->free_segments += state == LUGE_FREE && at->row->offset;
	census->ended += state == LUGE_ENDED;
	census->died += state == LUGE_DIED;
	census->live_segments += owner == LUGE_RUNNING || owner == LUGE_LEAVING;
	census->died_segments += owner == LUGE_DIED;
	census->kept_segments += state == LUGE_KEPT || owner == LUGE_RELEASED;
	if (closed &&
	    (!census->log_segments++ || closed < census->oldest_log.row->block.last_ticks))
		census->oldest_log = (struct seat){ at->row, at->claim };
}

static struct census take_census(struct luge_directory *directory)
{
	struct census census = { 0 };

	luge_members_survey(directory);
	for (struct luge_segment_search at = { 0 }; luge_segment_next(directory, &at);)
		count_segment(directory, &census, &at);
	directory->shared->live_segments = census.live_segments;
	return census;
}

void luge_room_trim(struct luge_directory *directory)
{
	_Atomic uint32_t *joined = &directory->shared->joined_since_trimming;

	if (luge_members_survey_is_due(directory))
		luge_members_survey(directory);
	if (*joined < TRIM_EVERY || luge_segment_count(directory) < MOST_GONE ||
	    atomic_exchange(joined, 0) < TRIM_EVERY)
		return;

	const struct census census = take_census(directory);

	if (census.ended > MOST_GONE)
		luge_members_release(directory, LUGE_ENDED, census.ended - MOST_GONE);
	if (census.died > MOST_GONE)
		luge_members_release(directory, LUGE_DIED, census.died - MOST_GONE);
	if (census.ended > MOST_GONE || census.died > MOST_GONE)
		luge_sweep(directory);
}

/* Among the incidents that keep some segment from being freed, and are worth less than `limit`. */
static struct luge_holder least_valuable(struct luge_directory *directory,
					 const struct luge_standing *standing, double limit)
{
	struct luge_holder least = { 0 };

	for (struct luge_segment_search at = { 0 }; luge_segment_next(directory, &at);) {
		const struct luge_holder holder = at.row->holder;
		const double value = luge_incident_value(directory, standing, holder);

		if (value > 0 && value < limit) {
			limit = value;
			least = holder;
		}
	}
	return least;
}

/* What is left when nothing can go whole: the blocks of each priceless incident, and those of the
 * process that died last, whose `number` is 0. */
struct share {
	uint64_t number;
	uint32_t segments;
	struct seat poorest;
};

enum { MOST_SHARES = LUGE_MAX_TRIGGERS + 2 };

/* What surrounds a slow call goes before the call, and older blocks before newer ones. */
static bool is_poorer(const struct luge_segment_row *a, const struct luge_segment_row *b)
{
	if (a->holder.is_core != b->holder.is_core)
		return b->holder.is_core;
	return a->block.last_ticks - 1 < b->block.last_ticks - 1;
}

static void add_to_share(struct share shares[MOST_SHARES], uint64_t number, struct seat seat)
{
	for (struct share *share = shares; share < shares + MOST_SHARES; share++) {
		if (share->segments && share->number != number)
			continue;
		share->number = number;
		if (!share->segments++ || !seat.row->block.first_ticks ||
		    (share->poorest.row->block.first_ticks &&
		     is_poorer(seat.row, share->poorest.row)))
			share->poorest = seat;
		return;
	}
}

static bool trim_largest_share(struct luge_directory *directory)
{
	struct share shares[MOST_SHARES] = { 0 };
	const struct share *largest = shares;

	for (struct luge_segment_search at = { 0 }; luge_segment_next(directory, &at);) {
		const struct seat seat = { at.row, at.claim };

		if (at.claim.state != LUGE_RING && at.claim.state != LUGE_KEPT)
			continue;

		const enum luge_state owner = luge_owner_state(directory, at.claim.owner);

		if (at.claim.state == LUGE_RING && owner == LUGE_DIED)
			add_to_share(shares, 0, seat);
		else if ((at.claim.state == LUGE_KEPT || owner == LUGE_RELEASED) &&
			 luge_incident_exists(directory, at.row->holder))
			add_to_share(shares, at.row->holder.number, seat);
	}
	for (const struct share *share = shares; share < shares + MOST_SHARES; share++)
		largest = share->segments > largest->segments ? share : largest;
	if (largest->segments < 2)
		return false;
	luge_segment_free(directory, largest->poorest.row, largest->poorest.claim);
	return true;
}

static bool has_been_full_for_long(struct luge_directory *directory)
{
	const uint64_t now = luge_clock_ticks();
	uint64_t since = 0;

	return !atomic_compare_exchange_strong(&directory->shared->disk_full_ticks, &since, now) &&
	       now > since + PATIENCE_SECONDS * directory->second;
}

static bool let_history_go(struct luge_directory *directory, const struct census *census,
			   const struct luge_room_request *request)
{
	const struct luge_standing standing = luge_incidents_standing(directory);
	struct luge_holder own = { .is_core = request->need != LUGE_NEED_TO_GROW };
	double own_value = LUGE_PRICELESS;

	if (request->need == LUGE_NEED_TO_KEEP) {
		own = luge_incidents_wanting(directory, &standing, directory->self.process,
					     request->filling.block);
		own_value = luge_incident_value(directory, &standing, own);
	}

	const struct luge_holder victim = least_valuable(directory, &standing, own_value);
	const bool is_turn_of_the_dead = census->died_segments >= census->kept_segments ||
					 (!victim.number && own_value == LUGE_PRICELESS);

	if (census->died > 1 && is_turn_of_the_dead)
		luge_members_release(directory, LUGE_DIED, 1);
	else if (victim.number)
		luge_incident_evict(directory, victim, 0);
	else
		return own_value == LUGE_PRICELESS &&
		       (luge_sweep(directory) || (own.is_core && trim_largest_share(directory)));
	luge_sweep(directory);
	return true;
}

/* Returns whether it has found any, or let anything go. Others may take that room first. */
static bool make_room(struct luge_directory *directory, const struct luge_room_request *request,
		      bool is_disk_full)
{
	/* A process that may not write all over the file could let things go, but not free them. */
	if (luge_file_write(directory->file, NULL, 0, directory->file->header->end))
		return false;

	const struct census census = take_census(directory);
	const bool must_wait = is_disk_full && !has_been_full_for_long(directory);

	/* A process may be killed between freeing a segment and counting it. A count that is too
	 * high costs only a search. */
	if (census.free_segments > directory->shared->free_segments) {
		directory->shared->free_segments = census.free_segments;
		return true;
	}
	/* Another process has just freed or added it. On a full disk it may be of no use. */
	if (census.free_segments && !is_disk_full)
		return true;
	if (census.ended) {
		luge_members_release(directory, LUGE_ENDED, census.ended / ENDED_AT_ONCE + 1);
		luge_sweep(directory);
		return true;
	}
	if (must_wait)
		return false;
	if (census.log_segments <= luge_segment_count(directory) / PART_FOR_LOGS)
		return let_history_go(directory, &census, request);
	if (luge_segment_free(directory, census.oldest_log.row, census.oldest_log.claim))
		luge_count(&directory->shared->told.dropped_switches, 1);
	return true;
}

static bool is_for_ring(const struct luge_room_request *request)
{
	return request->need == LUGE_NEED_TO_START || request->need == LUGE_NEED_TO_GROW;
}

/* The rings are counted again once they seem to be too large, unless they were found to be so a
 * moment ago. */
static uint32_t allowance(struct luge_directory *directory, const struct luge_room_request *request)
{
	struct luge_shared_directory *shared = directory->shared;
	const uint32_t most =
		request->need == LUGE_NEED_TO_GROW ? directory->ring_quota : directory->ring_limit;

	if (!is_for_ring(request) || shared->live_segments + request->count <= most)
		return request->count;
	if (shared->live_segments != shared->found_too_many ||
	    luge_members_survey_is_due(directory)) {
		const uint32_t live = take_census(directory).live_segments;

		shared->found_too_many = live >= most ? live : 0;
	}

	const uint32_t live = shared->live_segments;
	const uint32_t left = most > live ? most - live : 0;

	return request->count < left ? request->count : left;
}

/* Lowers the count to those that could be filled, and gives the others back. */
static enum luge_loss fill_all(struct luge_directory *directory, struct luge_room_request *request)
{
	const uint32_t taken = request->count;
	enum luge_loss loss = LUGE_LOSS_NONE;

	request->count = 0;
	for (uint32_t i = 0; i < taken; i++) {
		struct luge_segment_row *row = luge_segment_row(directory, request->rows[i]);

		if (!row)
			return LUGE_LOSS_IO_ERROR;

		const bool needs_disk = row->written < luge_filling_size(&request->filling);

		loss = loss ? loss : luge_segment_fill(directory, row, &request->filling);
		if (loss)
			luge_segment_give_back(directory, row);
		else
			request->count++;
		if (!loss && needs_disk && directory->shared->disk_full_ticks)
			directory->shared->disk_full_ticks = 0;
	}
	return request->count ? LUGE_LOSS_NONE : loss;
}

static bool is_lack_of_room(enum luge_loss loss)
{
	return loss == LUGE_LOSS_MAX_SIZE || loss == LUGE_LOSS_DISK_FULL ||
	       loss == LUGE_LOSS_SIZE_LIMIT;
}

static enum luge_loss take(struct luge_directory *directory, struct luge_room_request *request)
{
	const enum luge_loss obstacle = luge_file_obstacle(directory->file);

	if (obstacle)
		return obstacle;

	const uint32_t wanted = allowance(directory, request);
	enum luge_loss loss = LUGE_LOSS_MAX_SIZE;
	bool is_disk_full = false;

	for (int i = 0; wanted && i < TRIES && is_lack_of_room(loss); i++) {
		/* On a full disk only what has been written before can be written again. */
		const uint32_t written = is_disk_full ? luge_filling_size(&request->filling) : 0;

		request->count = luge_segments_take_free(directory, written, request->rows, wanted);
		if (!request->count && !is_disk_full) {
			request->count = wanted;
			loss = luge_segments_take_new(directory, request->rows, &request->count);
			request->count = loss ? 0 : request->count;
		}

		const bool had_segments = request->count;

		if (had_segments)
			loss = fill_all(directory, request);
		is_disk_full |= loss == LUGE_LOSS_DISK_FULL;
		if (had_segments ? loss != LUGE_LOSS_DISK_FULL || written
				 : !is_lack_of_room(loss) ||
					   !make_room(directory, request, is_disk_full))
			break;
	}
	if (!loss && is_for_ring(request))
		directory->shared->live_segments += request->count;
	return loss;
}

/* Before it fails for what is needed most: the room may be with processes that have only just died.
 */
enum luge_loss luge_room_take(struct luge_directory *directory, struct luge_room_request *request)
{
	const uint32_t count = request->count;
	const enum luge_loss loss = take(directory, request);

	if (loss != LUGE_LOSS_MAX_SIZE || request->need == LUGE_NEED_TO_GROW ||
	    (is_for_ring(request) && directory->shared->found_too_many >= directory->ring_limit))
		return loss;
	luge_members_make_survey_due(directory);
	request->count = count;
	return take(directory, request);
}

struct luge_segment_row *luge_room_settle(struct luge_directory *directory, uint32_t index,
					  enum luge_state state)
{
	struct luge_segment_row *row = luge_segment_row(directory, index);

	if (row)
		luge_claim_change(row, luge_claim_of(row), state, directory->self);
	return row;
}
