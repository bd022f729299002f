/* A feature takes part in the life of the process and of its recordings through these hooks, any of
 * which may be NULL. process/lifecycle.c has the list of features, and they are called in its
 * order. */
#ifndef LUGE_RUNTIME_RECORD_FEATURE_H
#define LUGE_RUNTIME_RECORD_FEATURE_H

#include "runtime/record/recording.h"
#include "runtime/store/blocks.h"

struct luge_feature {
	/* Once, as the runtime is prepared: the time to create keys in the registry. */
	void (*init)(void);

	/* With no lock held. */

	/* These two go together, as the process starts and after LUGE_OPTIONS has been acted on.
	 * `wants_boot` may find the runtime unprepared. If it returns true, the runtime is prepared
	 * and `boot` is called. */
	bool (*wants_boot)(void);
	void (*boot)(const void *initialising);
	/* Recordings may have changed: start or end the feature's own threads. */
	void (*update_threads)(void);
	/* From a thread of the runtime, while it has any: at least twice a second, and perhaps much
	 * more often. Guarded. */
	void (*chores)(void);
	/* In the child of fork() itself, after `forked`, and ahead of `update_threads`. */
	void (*child_resumed)(void);

	/* With the runtime lock. */

	/* An image is new or has come back. The modules are held. */
	void (*module_added)(struct luge_module *module);
	/* There may be new images. If `address` is not NULL, the constructors of the one that holds
	 * it are about to run. */
	void (*image_loaded)(const void *address);
	/* A recording's options are set: choose its sink and its file's flags. */
	void (*configure)(struct luge_recording *recording);
	/* Its file is open, and the modules are held: the time to give more of them sleds. */
	void (*find_sleds)(struct luge_recording *recording);
	/* Its file is open and its functions are selected. Events are about to come. */
	void (*recording_starting)(struct luge_recording *recording);
	/* Another recording is the active one now, or none is. */
	void (*active_changed)(struct luge_recording *active);
	/* The calling thread is about to fork(). */
	void (*forking)(void);
	/* The process is exiting. Other threads and later destructors still run. */
	void (*exiting)(void);

	/* Guarded. These must be async-signal-safe and must not take the lock, which may be held or
	 * not: they can run on the side stack. */

	/* The calling thread is about to leave a block, and then has begun the next. `is_new` says
	 * that it had to map that one. */
	void (*block_ending)(struct luge_recording *recording, const struct luge_block *block);
	void (*block_replaced)(struct luge_recording *recording, bool is_new);
	/* The calling thread is about to enter a sandbox, where it can take no more room. */
	void (*storing_ends)(struct luge_recording *recording);
	/* The calling thread is ending. */
	void (*thread_ending)(void);
	/* The process is about to call _exit or exec. The active recording has been acquired. */
	void (*leaving)(void);
	/* In the child of any kind of fork, where no other thread exists. */
	void (*forked)(void);
};

/* Ended by NULL. It is set once, as the runtime is prepared. */
extern const struct luge_feature *const *luge_features __attribute__((visibility("hidden")));

/* Calls that hook of each feature that has it. */
#define LUGE_TELL_FEATURES(hook, ...)                                                       \
	do {                                                                                \
		for (const struct luge_feature *const *each = luge_features; *each; each++) \
			if ((*each)->hook)                                                  \
				(*each)->hook(__VA_ARGS__);                                 \
	} while (0)

/* Calls `update_threads`. A feature that does so from its own thread leaves itself out by `except`,
 * which is otherwise NULL. */
void luge_features_update_threads(const struct luge_feature *except);

#endif
