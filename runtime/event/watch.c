#include "runtime/event/watch.h"

#include "runtime/clock.h"
#include "runtime/event/append.h"
#include "runtime/event/aside.h"
#include "runtime/thread.h"

enum { WAYS = 8 };

static volatile struct luge_watched_call *set_of(uint32_t position)
{
	struct luge_thread *thread = luge_os_local()->thread;
	const uint32_t set = (position * LUGE_POSITION_HASH >> 20) % (LUGE_WATCH_SLOTS / WAYS);

	return thread ? &thread->watch.calls[(size_t)set * WAYS] : NULL;
}

/* With no slot free, the deepest call gives way: its callers take at least as long. */
void luge_watch_entry(uint32_t id, uint32_t position)
{
	volatile struct luge_watched_call *calls = set_of(position);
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

/* The debt is the time at which the whole burst will be available again. */
static bool within_rate_limit(struct luge_recording *recording, uint64_t now)
{
	const uint64_t interval = recording->trigger_interval;
	uint64_t debt = recording->trigger_debt;

	do {
		if (debt > now + (LUGE_TRIGGER_BURST - 1) * interval)
			return false;
	} while (!atomic_compare_exchange_weak(&recording->trigger_debt, &debt,
					       (debt > now ? debt : now) + interval));
	return true;
}

/* Nothing is copied now: each thread copies a marked block when it is about to overwrite it. */
static void keep_history(void *context, struct luge_quiet *quiet)
{
	const uint64_t since = *(const uint64_t *)context;
	const struct luge_recording *recording = luge_recording_acquire();

	(void)quiet;
	for (struct luge_thread *thread = luge_thread_first(); recording && thread;
	     thread = thread->next) {
		struct luge_writer *writer = luge_writer_of(thread, recording);
		const uint32_t count = writer ? writer->blocks.count : 0;

		for (uint32_t i = 0; i < count; i++) {
			struct luge_block *block = &writer->blocks.all[i];
			const uint64_t ended = block->ended;

			/* Relaxed: a block that is being reused meanwhile is lost either way. */
			if (!ended || ended >= since)
				block->keep =
					__atomic_load_n(&block->chunk->sequence, __ATOMIC_RELAXED);
		}
	}
	luge_recording_release();
}

void luge_watch_keep(uint64_t since)
{
	luge_aside(keep_history, &since);
}

static uint64_t report_slow(struct luge_recording *recording, uint32_t id, uint64_t entered,
			    uint64_t now)
{
	struct luge_file_header *header = recording->file.header;
	const uint32_t words[] = { (uint32_t)entered, (uint32_t)(entered >> 32), id };

	luge_recording_count(&header->slow_calls, 1);
	luge_append_record(LUGE_RECORD_SLOW, words, 3, NULL, 0);
	if (header->loss || !within_rate_limit(recording, now)) {
		luge_recording_count(&header->slow_skipped, 1);
		return 0;
	}
	/* What led up to the call, for as long again as it took. */
	return entered > now - entered ? entered - (now - entered) : 1;
}

uint64_t luge_watch_exit(struct luge_recording *recording, unsigned trigger, uint32_t id,
			 uint32_t position)
{
	volatile struct luge_watched_call *calls = set_of(position);

	for (size_t i = 0; calls && i < WAYS; i++) {
		const uint64_t entered = calls[i].entered;

		if (!entered || calls[i].position != position || calls[i].id != id)
			continue;

		const uint64_t now = luge_clock_ticks();

		calls[i].entered = 0;
		if (now > entered && now - entered > recording->trigger_ticks[trigger] &&
		    entered >= recording->watched_since)
			return report_slow(recording, id, entered, now);
		break;
	}
	return 0;
}
