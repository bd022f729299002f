/* Which functions a recording takes. Needs luge_modules_hold(). */
#ifndef LUGE_RUNTIME_RECORD_SELECTION_H
#define LUGE_RUNTIME_RECORD_SELECTION_H

#include "runtime/record/recording.h"

/* Once, and without the hold. */
void luge_selection_init(void);

/* Writes the module's names to the file, unless it has them, and applies the options' globs. The
 * caller then switches the sleds. */
void luge_select_module(struct luge_recording *recording, struct luge_module *module);

/* What the options want of one of the C library's calls, as a recording's byte of struct luge_use.
 * `only` does not leave it out. The lock is enough. */
uint8_t luge_select_libc_call(struct luge_recording *recording, const char *name);

/* Tries again to write the names that there was no room for. */
void luge_selection_write_missing_names(struct luge_recording *recording);

/* Adds or takes out the functions that match, in every module, and switches them. Returns how many
 * matched, or -errno with luge_error() set. */
int luge_select_glob(struct luge_recording *recording, const char *glob, bool wanted);

/* Warns of each glob in the options that has matched nothing. The lock is enough. */
void luge_selection_review(struct luge_recording *recording);

#endif
