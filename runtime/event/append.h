/* Appending records from C, as the trampolines do in assembly. Fit to run straight from a sled, and
 * from a signal handler. What cannot be stored is counted. */
#ifndef LUGE_RUNTIME_EVENT_APPEND_H
#define LUGE_RUNTIME_EVENT_APPEND_H

#include "runtime/record/recording.h"

/* `tag` is a sled's. `abandoned` is the record that a trampoline reserved for it in vain, or NULL.
 */
void luge_append_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
		       uint64_t argument, uint32_t *abandoned);

/* A record of another type: `count` words, then `size` bytes, which may be none. It does nothing
 * while the runtime itself is running, or if no events are being recorded. */
void luge_append_record(enum luge_record_type type, const uint32_t *words, uint32_t count,
			const void *bytes, size_t size);

/* Keeps the time from `since` until now from being charged to any function. */
void luge_append_pause(uint64_t since);

#endif
