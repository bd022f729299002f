/* `profile`: events go to the thread's call tree, whose nodes are mapped from the trace file. */
#ifndef LUGE_RUNTIME_EVENT_PROFILE_H
#define LUGE_RUNTIME_EVENT_PROFILE_H

#include "runtime/record/recording.h"

/* `head` is that of an entry or exit record. Fit to run straight from a sled. */
void luge_profile_event(struct luge_recording *recording, uint32_t head, uint32_t position);

#endif
