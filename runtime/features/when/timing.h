/* Times the calls of the functions that `when` names. All is sled code. */
#ifndef LUGE_RUNTIME_FEATURES_WHEN_TIMING_H
#define LUGE_RUNTIME_FEATURES_WHEN_TIMING_H

#include "runtime/record/recording.h"

/* Gives the recording's sink an event of a function that `trigger` names. The rest of the
 * parameters are the sink's. */
void luge_when_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
		     uint64_t argument, uint32_t *refused, unsigned trigger);

/* The same for a recording that stores no events at present. */
void luge_when_suspended_event(struct luge_recording *recording, uint32_t tag, uint32_t position,
			       unsigned trigger);

/* The calling thread has begun to unwind, and it is not known how far it will go. */
void luge_when_thrown(void);

/* It has gone on in a frame whose callees have this position. `is_jump` says that this may lie on
 * another stack. */
void luge_when_unwound(uint32_t position, bool is_jump);

/* It has left every call. */
void luge_when_all_unwound(void);

#endif
