/* Turns what a thread's records say of its waiting into points. */
#ifndef LUGE_READER_CALLS_WAITING_H
#define LUGE_READER_CALLS_WAITING_H

#include "reader/calls/frames.h"

/* For a LUGE_RECORD_WAIT, once the stack's time is that of the record. */
void waiting_read(struct stack *stack, const uint32_t *record);

/* How much of the coarse stretch that such a record ends is due to the latest sample. */
uint64_t waiting_sampled_ns(const uint32_t *record, uint64_t stretch_ns);

/* For the time from the thread's last record until it was last known to be alive. */
void waiting_at_end(struct stack *stack);

#endif
