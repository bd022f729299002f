#include "cli/push/pusher.h"

#include "cli/core/message.h"
#include "cli/input/input.h"
#include "cli/store/dates.h"
#include "common/clock.h"
#include "common/new_trace.h"
#include "common/typography.h"
#include "reader/base/order.h"
#include "reader/index/open.h"
#include "reader/index/stream.h"

#include <stdlib.h>

enum { FIRST_DELAY_MS = 250, LONGEST_DELAY_MS = 60000, SHORTEST_FULL_LIST = 40 };

struct trace *pusher_open(const char *path, FILE *stream, struct read_error *error)
{
	struct trace *trace = trace_open(
		&(struct trace_files){ .paths = &path, .count = 1, .first = stream }, error);

	if (trace && trace->files->is_llvm_log) {
		read_error_set(error, READ_BAD_FILE,
			       "%s is an XRay log, which names no run, host or date, so a store "
			       "could not tell it from others",
			       path);
		trace_close(trace);
		return NULL;
	}
	/* A bookmark counts from the start of a block, so a snapshot's context is read too. */
	if (trace)
		trace->files->since_ns = 0;
	return trace;
}

static void tell_of_drops(struct pusher *pusher)
{
	struct target *target = pusher->target;
	struct outbox *outbox = &target->outbox;

	if (outbox->merged_windows)
		remark("dropped %s window%s that waited too long; their calls count in a later one",
		       show_count(outbox->merged_windows).text, plural(outbox->merged_windows));
	if (outbox->lost_windows || outbox->lost_slow_calls)
		remark("dropped %s window%s and %s slow call%s for lack of room to keep them",
		       show_count(outbox->lost_windows).text, plural(outbox->lost_windows),
		       show_count(outbox->lost_slow_calls).text, plural(outbox->lost_slow_calls));
	target->has_dropped |= outbox->lost_windows || outbox->lost_slow_calls;
	*outbox = (struct outbox){ .first = outbox->first };
}

/* Each delay is up to a quarter shorter at random, so that a fleet does not come back as one. */
static void back_off(struct pusher *pusher, enum outcome outcome)
{
	const char *problem = pusher->target->connection->problem;
	const uint64_t ms =
		least((uint64_t)FIRST_DELAY_MS << least(pusher->failures++, 16), LONGEST_DELAY_MS);

	if (outcome == OUTCOME_REFUSED && !(pusher->is_patient && pusher->has_worked))
		fail("%s", problem);
	if (pusher->failures == 1 || (outcome == OUTCOME_REFUSED && !pusher->was_refused)) {
		remark("%s; trying again", problem);
		pusher->was_refused = outcome == OUTCOME_REFUSED;
	}
	pusher->is_down = true;
	pusher->is_prepared = false;
	pusher->next_try_ns = luge_monotonic_ns() + (ms - luge_random_id() % (ms / 4)) * 1000000;
}

static bool send_all(struct pusher *pusher)
{
	struct target *target = pusher->target;
	enum outcome outcome = pusher->is_prepared ? OUTCOME_DONE : target->prepare(target);

	while (!outcome && target->outbox.first) {
		outcome = target->deliver(target, target->outbox.first);
		if (!outcome)
			outbox_remove_first(&target->outbox);
	}
	pusher->is_prepared = true;
	pusher->is_down = false;
	if (outcome)
		back_off(pusher, outcome);
	return !outcome;
}

void pusher_doubt(struct pusher *pusher)
{
	pusher->doubts++;
	for (struct ledger *ledger = pusher->ledgers; ledger; ledger = ledger->next)
		for (size_t at = 0; at < ledger->path_count; at++)
			ledger->paths[at].is_named = false;
}

bool pusher_flush(struct pusher *pusher)
{
	const bool was_down = pusher->is_down;

	tell_of_drops(pusher);
	if (!send_all(pusher))
		return false;
	/* A store that answers the first question may yet fail the next, so it takes a second
	 * success to end the backing off. */
	if (was_down) {
		pusher_doubt(pusher);
		return true;
	}
	if (pusher->failures)
		remark("%s works again", pusher->target->connection->address->shown);
	pusher->failures = 0;
	pusher->has_worked |= pusher->target->connection->status / 100 == 2;
	return true;
}

/* NULL if the store must be asked and is down. */
static struct ledger *ledger_for(struct pusher *pusher, const struct trace *trace,
				 const struct source *source)
{
	struct ledger *ledger = pusher->ledgers;

	while (ledger && ledger->totals[TOTAL_SOURCE] != source->id)
		ledger = ledger->next;
	if (ledger)
		return ledger;
	if (pusher->is_down || !send_all(pusher))
		return NULL;
	ledger = ledger_create(source->id);

	const enum outcome outcome =
		pusher->target->recall(pusher->target, ledger, trace->files->start_unix_ns);

	if (outcome) {
		ledger_destroy(ledger);
		back_off(pusher, outcome);
		return NULL;
	}
	ledger->next = pusher->ledgers;
	return pusher->ledgers = ledger;
}

/* A warning is shown once, however its figures go on to change. */
static void show_warnings(const struct trace *trace, struct file_memory *memory)
{
	for (size_t at = 0; at < trace->warning_count; at++) {
		uint64_t *slot = memory->warnings;
		uint64_t id = 1;

		for (const char *c = trace->warnings[at]; *c; c++)
			id = luge_is_letter(*c) && *c != 's' ? id_of_number(id, (uint64_t)*c) : id;
		while (slot < memory->warnings + WARNINGS_REMEMBERED && *slot && *slot != id)
			slot++;
		if (slot < memory->warnings + WARNINGS_REMEMBERED && !*slot) {
			*slot = id;
			remark("%s", trace->warnings[at]);
		}
	}
}

static void tell_of_ring(const struct window *window, struct file_memory *memory)
{
	const struct path_sums *sums = window->sums;

	if (!sums->blocks_missed || memory->has_told_of_ring)
		return;
	memory->has_told_of_ring = true;
	remark("%s: about %s of the blocks of events were overwritten before they could be pushed. "
	       "The store "
	       "keeps count of such; 'profile' misses no call",
	       window->trace->files->path,
	       show_share(sums->blocks_missed, sums->blocks_missed + sums->blocks_read).text);
}

/* Of those before the first reading, the file's own warning tells. A list that is not full has lost
 * none, although the count of a live file can be ahead of it. */
static void tell_of_unlisted(const struct trace *trace, struct file_memory *memory)
{
	const uint64_t all = trace->files->slow_calls;
	const uint64_t unlisted = all - least(memory->slow.seen, all);

	if (unlisted <= memory->unlisted || trace->listed_count < SHORTEST_FULL_LIST)
		return;
	if (memory->has_been_read)
		remark("%s: %s slow call%s left its list before being pushed", trace->files->path,
		       show_count(unlisted - memory->unlisted).text,
		       plural(unlisted - memory->unlisted));
	memory->unlisted = unlisted;
}

/* Only a walk finds that out. */
static void tell_of_damage(struct pusher *pusher, const struct trace *trace,
			   struct file_memory *memory)
{
	const size_t count = file_damaged_blocks(trace, trace->files);

	if (!count || memory->has_told_of_damage)
		return;
	memory->has_told_of_damage = pusher->target->has_dropped = true;
	remark("%s is damaged: the calls in %s block%s could not be read", trace->files->path,
	       show_count(count).text, plural(count));
}

static bool take_windows(struct pusher *pusher, struct walker *walker,
			 const struct sources *sources, struct file_memory *memory)
{
	bool is_whole = true;

	for (const struct source *source = sources->items; source < sources->items + sources->count;
	     source++) {
		struct ledger *ledger =
			source->thread_count ? ledger_for(pusher, walker->trace, source) : NULL;

		is_whole &= ledger || !source->thread_count;
		if (!ledger)
			continue;

		struct window window = window_read(walker, source, ledger);

		ledger->is_in_use = true;
		if (window.has_news)
			tell_of_ring(&window, memory);
		pusher->target->pack(pusher->target, &window);
		window_free(&window);
		if (!pusher->is_down)
			send_all(pusher);
	}
	return is_whole;
}

/* One file can have more slow calls than the outbox holds. */
static void post_slow_calls(void *context, struct parcel *parcel)
{
	struct pusher *pusher = context;

	outbox_add(&pusher->target->outbox, parcel);
	if (!pusher->is_down)
		send_all(pusher);
}

bool pusher_take(struct pusher *pusher, const struct trace *trace, struct file_memory *memory)
{
	struct read_error error;
	struct walker *walker =
		walker_create(trace, &(struct selection){ 0 }, (struct progress){ 0 }, &error);
	struct sources sources = sources_list(trace, pusher->labels);

	if (!walker)
		fail_with_error(&error);
	if (memory->run_id != run_id_of(trace))
		file_memory_free(memory);
	memory->run_id = run_id_of(trace);
	memory->slow.is_doubted |= memory->doubts != pusher->doubts;
	memory->doubts = pusher->doubts;
	show_warnings(trace, memory);

	const bool is_whole = take_windows(pusher, walker, &sources, memory);

	if (sources.count && pusher->target->takes_slow_calls) {
		slow_rows_pack(walker, &sources, &memory->slow, post_slow_calls, pusher);
		tell_of_unlisted(trace, memory);
	}
	tell_of_damage(pusher, trace, memory);
	memory->has_been_read = pusher->has_taken = true;
	sources_free(&sources);
	walker_destroy(walker);
	return is_whole;
}

void pusher_tidy(struct pusher *pusher)
{
	for (struct ledger **link = &pusher->ledgers; *link && !pusher->target->outbox.first;) {
		struct ledger *ledger = *link;

		if (ledger->is_in_use) {
			ledger->is_in_use = false;
			link = &ledger->next;
		} else {
			*link = ledger->next;
			ledger_destroy(ledger);
		}
	}
}

bool pusher_finish(struct pusher *pusher)
{
	struct target *target = pusher->target;
	const char *name = target->connection->address->shown;
	const uint64_t windows = target->sent_windows;
	const uint64_t calls = target->sent_slow_calls;

	tell_of_drops(pusher);

	const bool is_whole = !pusher->is_down && !target->has_dropped;

	if (calls)
		remark("pushed %s window%s and %s slow call%s to %s", show_count(windows).text,
		       plural(windows), show_count(calls).text, plural(calls), name);
	else if (windows)
		remark("pushed %s window%s to %s", show_count(windows).text, plural(windows), name);
	else if (is_whole && pusher->has_taken)
		remark("there was nothing new for %s", name);
	if (pusher->is_down)
		remark("gave up, since %s. Push again: nothing counts twice",
		       target->connection->problem);
	while (target->outbox.first)
		outbox_remove_first(&target->outbox);
	while (pusher->ledgers)
		pusher_tidy(pusher);
	target->destroy(target);
	return is_whole;
}

void file_memory_free(struct file_memory *memory)
{
	free(memory->slow.calls);
	*memory = (struct file_memory){ 0 };
}
