#include "runtime/features/when/when.h"

#include "runtime/base/clock.h"
#include "runtime/record/append.h"

enum {
	WAYS = 8,   /* the places in the table that one position can take */
	BURST = 10, /* slow calls whose history is kept in quick succession */
};

/* The WAYS places for this position, or NULL if the thread has no record. */
static volatile struct luge_watched_call *places_for(uint32_t position)
{
	const struct luge_thread *thread = luge_os_local()->thread;
	const uint32_t set = (position * LUGE_POSITION_HASH >> 20) % (LUGE_WATCHED_CALLS / WAYS);

	if (!thread)
		return NULL;

	struct luge_watched_call *calls = luge_thread_state(thread, luge_when.calls);

	return &calls[(size_t)set * WAYS];
}

/* With no place free, the deepest call gives way: its callers take at least as long. */
static void note_entry(uint32_t id, uint32_t position)
{
	volatile struct luge_watched_call *calls = places_for(position);
	volatile struct luge_watched_call *chosen = calls;

	if (!calls)
		return;
	for (volatile struct luge_watched_call *call = calls; call < calls + WAYS; call++) {
		if (call->position == position) {
			chosen = call;
			break;
		}
		if (chosen->entered &&
		    (!call->entered || (int32_t)(call->position - chosen->position) < 0))
			chosen = call;
	}
	chosen->entered = luge_clock_ticks();
	chosen->position = position;
	chosen->id = id;
}

static bool within_rate_limit(struct luge_triggers *triggers, uint64_t now)
{
	const uint64_t interval = triggers->interval;
	uint64_t earned_back_at = triggers->earned_back_at;

	do {
		if (earned_back_at > now + (BURST - 1) * interval)
			return false;
	} while (!atomic_compare_exchange_weak(&triggers->earned_back_at, &earned_back_at,
					       (earned_back_at > now ? earned_back_at : now) +
						       interval));
	return true;
}

/* These two return the time from which history is to be kept, or 0 if none is. */

static uint64_t report_slow(struct luge_recording *recording, uint32_t id, uint64_t entered,
			    uint64_t now)
{
	struct luge_file_header *header = recording->file.header;
	const uint32_t words[] = { (uint32_t)entered, (uint32_t)(entered >> 32), id };

	luge_recording_count(&header->slow_calls, 1);
	luge_append_record(LUGE_RECORD_SLOW, words, 3, NULL, 0);
	if (header->loss || !within_rate_limit(&luge_when.triggers[recording->slot], now)) {
		luge_recording_count(&header->slow_skipped, 1);
		return 0;
	}
	/* What led up to the call, for as long again as it took. */
	return entered > now - entered ? entered - (now - entered) : 1;
}

static uint64_t note_exit(struct luge_recording *recording, unsigned trigger, uint32_t id,
			  uint32_t position)
{
	volatile struct luge_watched_call *calls = places_for(position);

	for (size_t i = 0; calls && i < WAYS; i++) {
		const uint64_t entered = calls[i].entered;

		if (!entered || calls[i].position != position || calls[i].id != id)
			continue;

		const uint64_t now = luge_clock_ticks();

		calls[i].entered = 0;
		/* An entry from before a break in tracing may be that of another call. */
		if (now > entered &&
		    now - entered > luge_when.triggers[recording->slot].thresholds[trigger] &&
		    entered >= recording->watched_since)
			return report_slow(recording, id, entered, now);
		break;
	}
	return 0;
}

/* A call is timed from after its entry is stored until before its exit is, which leaves out the
 * refills that those may cause. Blocks are marked last, since storing the exit may begin one. */
void luge_when_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
		     uint64_t argument, uint32_t *refused, unsigned trigger)
{
	const bool is_entry = (tag & 3) == LUGE_KIND_ENTRY;
	const uint32_t id = luge_tag_id(tag);
	uint64_t keep_since = is_entry ? 0 : note_exit(recording, trigger, id, position);

	recording->sink->take(recording, tag, position, argument, refused);
	if (keep_since)
		luge_on_side_stack(luge_when_keep_history, &keep_since);
	if (is_entry)
		note_entry(id, position);
}
