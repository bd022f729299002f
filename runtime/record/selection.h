/* Which functions a recording takes. Needs luge_modules_hold(). */
#ifndef LUGE_RUNTIME_RECORD_SELECTION_H
#define LUGE_RUNTIME_RECORD_SELECTION_H

#include "runtime/record/recording.h"

/* Writes the module's names to the file, unless it has them, and applies the options' globs. The
 * caller then switches the sleds. */
void luge_select_module(struct luge_recording *recording, struct luge_module *module);

/* Adds or takes out the functions that match, in every module, and switches them. Returns how many
 * matched, or -errno with luge_error() set. */
int luge_select_glob(struct luge_recording *recording, const char *glob, bool wanted);

/* Warns of each glob in the options that has matched nothing. */
void luge_selection_review(struct luge_recording *recording);

/* Gathers ids, and writes them to the file as functions that were switched. */
struct luge_switch_log {
	struct luge_recording *recording;
	enum luge_switch_state state;
	uint32_t count;
	uint32_t ids[512];
};

void luge_switch_log_add(struct luge_switch_log *log, uint32_t id);
void luge_switch_log_flush(struct luge_switch_log *log);

#endif
