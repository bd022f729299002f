/* luge: a function-call tracer for programs built with XRay sleds.
 *
 * Every function may be called from any thread and leaves errno alone. Those that return an int
 * return -errno on failure, and luge_error() then says why. Only luge_now() and luge_mark() may be
 * called from a signal handler.
 *
 * SPDX-License-Identifier: MIT */
#ifndef LUGE_H
#define LUGE_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Patches the sleds and starts recording. `options` is spelt as LUGE_OPTIONS is, and may be NULL.
 * Returns 0, -EINVAL for a bad option, -EALREADY during a recording, or the error that the system
 * gave for the file or for writing code. */
int luge_start(const char *options);

/* Unpatches and closes the file; luge_start() may follow. Returns 0, or -ENOENT if nothing is
 * being recorded. */
int luge_stop(void);

/* Add to the recording, or take out of it, the functions whose demangled name matches `glob`.
 * Return how many matched, or -ENOENT if nothing is being recorded. */
int luge_patch(const char *glob);
int luge_unpatch(const char *glob);

/* Saves to `path` what the flight recorder holds from the time `since` on, a value of luge_now()
 * or 0 for everything. Other threads run on. While something is writing to `path`, it goes to
 * path.run-N. Returns 0, -ENOENT if nothing is being recorded, -EINVAL without the option `ring`,
 * or the error that the system gave for the file. */
int luge_snapshot(const char *path, uint64_t since);

/* The monotonic clock, in nanoseconds. */
uint64_t luge_now(void);

/* Puts `text`, up to 4096 bytes of it, among the calling thread's events. Returns 0, also when
 * nothing is being recorded, or -EINVAL for NULL. */
int luge_mark(const char *text);

/* The calling thread's last failure in words, or "". Valid until its next failure. */
const char *luge_error(void);

#ifdef __cplusplus
}
#endif

#endif
