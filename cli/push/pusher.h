/* Takes what is new from traces, and gets it to a store. */
#ifndef LUGE_CLI_PUSH_PUSHER_H
#define LUGE_CLI_PUSH_PUSHER_H

#include "cli/push/slow_rows.h"
#include "cli/push/target.h"

#include <stdio.h>

/* Starts zeroed but for the first three. */
struct pusher {
	struct target *target;
	const struct label_set *labels;
	bool is_patient; /* once the store has worked, it waits even after a refusal */

	struct ledger *ledgers;
	bool is_prepared;
	bool has_worked;
	bool has_taken;
	bool is_down;         /* only pusher_flush() then tries the store */
	unsigned failures;    /* in a row */
	bool was_refused;     /* in one of those, as has been said */
	uint64_t next_try_ns; /* on the monotonic clock */
	uint64_t doubts;      /* how often the store may have lost what it had */
};

enum { WARNINGS_REMEMBERED = 16 };

/* What a pusher knows of one file, from reading to reading. Starts zeroed. */
struct file_memory {
	uint64_t run_id;
	uint64_t doubts;
	struct slow_memory slow;
	uint64_t unlisted; /* slow calls that were never seen, as far as that has been said */
	bool has_been_read;
	bool has_told_of_ring;
	bool has_told_of_damage;
	uint64_t warnings[WARNINGS_REMEMBERED]; /* those that have been shown */
};

/* Opens one file for pushing: `stream`, or else `path`. Returns NULL, with `*error` set, if that
 * cannot be read or is of no use to a store. */
struct trace *pusher_open(const char *path, FILE *stream, struct read_error *error);

/* Packs what is new. Returns false if some of it must wait for the store, and be taken again. */
bool pusher_take(struct pusher *pusher, const struct trace *trace, struct file_memory *memory);

/* Sends all that waits, and returns whether it could. Says when the store goes down and comes back,
 * and what was dropped. Ends the program if waiting is of no use. */
bool pusher_flush(struct pusher *pusher);

/* Forgets the sources that have not been taken from since the last call, if nothing waits. */
void pusher_tidy(struct pusher *pusher);

/* Has the next readings ask the store for any names and slow calls that it lacks. */
void pusher_doubt(struct pusher *pusher);

/* Says what was sent and what was not, and frees it all. Returns whether nothing was left out. */
bool pusher_finish(struct pusher *pusher);

void file_memory_free(struct file_memory *memory);

#endif
