/* pthread keys, in slots at the thread pointer, and thread-local variables. */
#ifndef LOADER_THREAD_STORAGE_H
#define LOADER_THREAD_STORAGE_H

void thread_storage_begin(void);
void thread_storage_end(void);

struct descriptor;

/* For cpu_tlv_thunk(). */
void *tlv_address(const struct descriptor *descriptor);

#endif
