/* A recording: options, a file, and the state that its threads share. */
#ifndef LUGE_RUNTIME_RECORD_RECORDING_H
#define LUGE_RUNTIME_RECORD_RECORDING_H

#include "common/options.h"
#include "runtime/record/description.h"
#include "runtime/registry/module.h"

/* What a recording wants of a function, in its byte of struct luge_use. */
enum {
	LUGE_USE_SELECTED = 1,
	LUGE_USE_THROTTLED = 2,
	LUGE_USE_PROTECTED = 4,     /* from being throttled */
	LUGE_USE_COARSE = 8,        /* its events read no clock */
	LUGE_USE_TRIGGER_SHIFT = 4, /* above here: which `when` names it, from 1 */
};

static inline bool luge_use_records(unsigned use)
{
	return (use & (LUGE_USE_SELECTED | LUGE_USE_THROTTLED)) == LUGE_USE_SELECTED;
}

/* Which `when` times the function, or 0. */
static inline unsigned luge_use_trigger(unsigned use)
{
	return luge_use_records(use) ? use >> LUGE_USE_TRIGGER_SHIFT : 0;
}

struct luge_recording;

/* Where a recording's entries and exits go: to blocks, unless a feature says otherwise. */
struct luge_sink {
	/* Sled code. `tag` is the sled's, and may have LUGE_TAG_COARSE. `refused` is the record
	 * that a trampoline reserved for the event and could not use, or NULL. */
	void (*take)(struct luge_recording *recording, uint32_t tag, uint32_t position,
		     uint64_t argument, uint32_t *refused);
	/* Threads have blocks, which the fast trampolines and records of other types need. */
	bool has_blocks;
	/* The routes that lead straight to it, for exact events and for coarse ones. */
	enum luge_route exact_route;
	enum luge_route coarse_route;
	/* About how much an event costs beyond what appending does, in coarse appends. */
	double extra_cost;
};

struct luge_recording {
	enum luge_slot slot;
	_Atomic bool is_open;
	_Atomic bool has_ended;    /* as the file's run chunk counts it */
	_Atomic bool is_abandoned; /* it has been cut off from its file, and has said so */
	uint32_t rejoins;          /* how often it has begun again after that */
	bool lacks_names;          /* a module's chunk could not be stored */
	bool is_inherited;         /* through fork */
	_Atomic uint64_t serial;   /* new for each opening and each fork; 0 before the first */
	const struct luge_sink *_Atomic sink;
	/* If set, sled code that the sink tells of each entry or exit that it could not store. */
	void (*_Atomic event_lost)(struct luge_recording *recording, uint32_t tag);
	uint32_t file_flags;      /* enum luge_file_flag */
	uint64_t shortest_period; /* of waits.h, in ticks; 0 without `waits` */

	/* How often it has stopped being the active one, and for how long in all. A call that was
	 * open then may have ended since, and another have taken its place. */
	_Atomic uint32_t suspensions;
	_Atomic uint64_t suspended_ticks;
	uint64_t suspended_since;
	/* The functions that `when` names have been traced without a break from this time on. */
	_Atomic uint64_t watched_since;

	struct luge_file file;
	bool matched[LUGE_MAX_PATTERNS]; /* for each of the options' globs */
	/* The sets of captures that functions have, with a bit for each in the order of the
	 * options. struct luge_use holds an index, and set 0 is empty. */
	uint64_t capture_sets[UINT8_MAX + 1];
	struct luge_options options;
	struct luge_description description;
};

struct luge_recordings {
	/* The one that events go to, or NULL. It changes under the runtime lock. */
	struct luge_recording *_Atomic active;
	/* Never freed, so a thread that is late to see one end still points at valid memory. */
	struct luge_recording slots[LUGE_SLOTS];
	_Atomic uint64_t last_serial;
	/* Threads between acquiring and releasing. This and `active` are sequentially consistent:
	 * either a user sees that the recording has gone, or whoever took it away sees the user.
	 * The same goes for `is_open`. */
	_Atomic unsigned users;
};

extern struct luge_recordings luge_recordings __attribute__((visibility("hidden")));

static inline struct luge_recording *luge_own_recording(void)
{
	return &luge_recordings.slots[LUGE_SLOT_OWN];
}

static inline struct luge_recording *luge_live_recording(void)
{
	return &luge_recordings.slots[LUGE_SLOT_LIVE];
}

/* Differs for each file that the recording writes names to. One that has begun again may be in a
 * new file of the same run. */
static inline uint64_t luge_recording_file_id(const struct luge_recording *recording)
{
	return recording->file.run_id + recording->rejoins;
}

/* Whether the process has ever had one. Sled code. */
static inline bool luge_has_recorded(void)
{
	return luge_recordings.last_serial;
}

/* The one that the sleds are to serve, or NULL: the live recording if it is open, or else the
 * process's own. It is also the active one, except while the sleds are being switched. */
struct luge_recording *luge_recording_to_serve(void);

/* Without the lock, but guarded: the active recording or NULL. It stays open until the release,
 * which must follow in either case. So does any other that is found open meanwhile. */
struct luge_recording *luge_recording_acquire(void);
void luge_recording_release(void);

/* Until all that were acquired have been released. */
void luge_recordings_await_users(void);

/* Makes another the active one, or none, once the former has been released. Needs the lock. */
void luge_recording_activate(struct luge_recording *recording);

/* In the child of a fork, where the threads that had acquired it are gone. */
void luge_recordings_forked(void);

/* This and the next need the lock. */
void luge_recording_note(struct luge_recording *recording, enum luge_note_kind kind,
			 const char *text);

/* Keeps a warning in the trace, and prints it unless the command will. `recording` may be NULL. */
__attribute__((format(printf, 2, 3))) void luge_recording_warn(struct luge_recording *recording,
							       const char *format, ...);

/* Notes why something could not be stored, and warns if that is the run's first loss. If the file
 * has an obstacle, that is the cause, whatever failed because of it. Must be guarded. */
void luge_recording_lose(struct luge_recording *recording, enum luge_loss loss);

/* Sled code, for a counter in the file's header. An event that comes as the recording ends is not
 * lost from it. */
static inline void luge_recording_count_lost(struct luge_recording *recording, uint64_t *counter,
					     uint64_t more)
{
	if (luge_recordings.active == recording)
		luge_count(counter, (int64_t)more);
}

/* Sled code, for a sink that could not store the event with this tag. */
static inline void luge_recording_tell_lost(struct luge_recording *recording, uint32_t tag)
{
	void (*const event_lost)(struct luge_recording *, uint32_t) = recording->event_lost;

	if (event_lost)
		event_lost(recording, tag);
}

#endif
