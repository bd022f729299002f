/* A recording: options, a file, and the state that its threads share. */
#ifndef LUGE_RUNTIME_RECORD_RECORDING_H
#define LUGE_RUNTIME_RECORD_RECORDING_H

#include "common/options.h"
#include "runtime/module.h"
#include "runtime/record/file.h"

struct luge_recording {
	enum luge_slot slot;
	bool is_open;
	bool is_inherited;       /* through fork */
	_Atomic uint64_t serial; /* new for each opening and each fork */
	struct luge_file file;

	/* How often it has been left, for a live recording or for good, and for how long in all. A
	 * call that was open then may have ended since, and another have taken its place. */
	_Atomic uint32_t absences;
	_Atomic uint64_t absent_ticks;
	uint64_t left_ticks;

	/* For `when`: each trigger's time in ticks, from 1, and the rate limit's state. */
	uint64_t trigger_ticks[LUGE_MAX_TRIGGERS + 1];
	uint64_t trigger_interval;
	_Atomic uint64_t trigger_debt;
	_Atomic uint64_t watched_since; /* an earlier entry's exit may have been missed */

	/* For `budget`: what the threads have cost since it last looked. */
	_Atomic uint64_t sampled_events;
	_Atomic uint64_t paused_ticks;

	bool matched[LUGE_MAX_PATTERNS];
	struct luge_options options;
};

/* They are static, so a thread that is late to see one end still points at valid memory. */
extern struct luge_recording luge_recordings[LUGE_SLOTS] __attribute__((visibility("hidden")));

/* The one that events go to, or NULL. It changes under the engine's lock. */
extern struct luge_recording *_Atomic luge_recording_active __attribute__((visibility("hidden")));

/* The one that the sleds are to serve, or NULL: a live recording comes first, and the process's own
 * waits for it. It is the active one, except while they are being switched. */
struct luge_recording *luge_recording_foremost(void);

/* For work aside: the active recording or NULL, which stays open until it is released. */
struct luge_recording *luge_recording_acquire(void);
void luge_recording_release(void);

/* Makes another the active one, or none, once all work on the former has ended. */
void luge_recording_activate(struct luge_recording *recording);

/* In the child of a fork. */
void luge_recording_forget_users(void);

void luge_recording_note(struct luge_recording *recording, enum luge_note_kind kind,
			 const char *text);

/* Keeps a warning in the trace, and prints it unless the command will. `recording` may be NULL. */
__attribute__((format(printf, 2, 3))) void luge_recording_warn(struct luge_recording *recording,
							       const char *format, ...);

/* Notes why something could not be stored, and warns if that is the run's first loss. */
void luge_recording_lose(struct luge_recording *recording, enum luge_loss loss);

/* Fit to run straight from a sled. Relaxed, as they are only counters. */
/* NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes to it */
static inline void luge_recording_count(uint64_t *counter, uint64_t more)
{
	__atomic_fetch_add(counter, more, __ATOMIC_RELAXED);
}

#endif
