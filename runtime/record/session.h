/* Beginning and ending a recording. Everything here needs the runtime lock. Functions that return
 * an int return 0, or -errno with luge_error() set. */
#ifndef LUGE_RUNTIME_RECORD_SESSION_H
#define LUGE_RUNTIME_RECORD_SESSION_H

#include "runtime/record/recording.h"

/* Starts the recording, whose `options` are set. It writes to `fd` if that is not -1, or else to
 * the file of the run that the options name, or else to a new one. */
int luge_session_start(struct luge_recording *recording, int fd);

/* Leaves the sleds as they were before, and closes the file. It ends even if that fails. */
int luge_session_stop(struct luge_recording *recording);

/* Adds a module to the recordings that are open. The modules must be held. */
void luge_session_add_module(struct luge_module *module);

/* The process is exiting. The recording goes on, for whatever still runs. */
void luge_session_exiting(struct luge_recording *recording);

/* Stores the names that a full disk had refused, if there are any. */
void luge_session_catch_up(struct luge_recording *recording);

/* The process is about to fork. */
void luge_session_forking(struct luge_recording *recording);

/* Without the lock, but with the recording acquired: the process is about to call _exit or exec, or
 * the exec has failed. A process that goes without saying so has died. */
void luge_session_set_ended(struct luge_recording *recording, bool has_ended);

/* In the child of a fork, where nothing else runs, whether or not the lock is held. */
void luge_session_forked(struct luge_recording *recording);

#endif
