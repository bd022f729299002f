/* Gathers the ids of functions that are being switched on or off, and writes them to the trace. */
#ifndef LUGE_RUNTIME_RECORD_SWITCH_LOG_H
#define LUGE_RUNTIME_RECORD_SWITCH_LOG_H

#include "runtime/record/recording.h"

/* Set the first two fields, and leave the rest zero. */
struct luge_switch_log {
	struct luge_recording *recording;
	enum luge_switch_state state;
	uint32_t count;
	uint32_t ids[512];
};

void luge_switch_log_add(struct luge_switch_log *log, uint32_t id);
void luge_switch_log_flush(struct luge_switch_log *log);

#endif
