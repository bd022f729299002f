/* What a trace says about its threads: their names, their ends, and how long they were alive. */
#ifndef LUGE_RUNTIME_RECORD_THREAD_INFO_H
#define LUGE_RUNTIME_RECORD_THREAD_INFO_H

#include "runtime/record/recording.h"
#include "runtime/registry/thread.h"

/* Appends the calling thread's last record. After pthread_exit, nothing else shows that its open
 * calls are over. The record is dropped if the thread is guarded. */
void luge_thread_info_note_end(void);

/* Puts the thread's present name in the active recording. Must be guarded. */
void luge_thread_info_rename(struct luge_thread *thread);

/* Notes in the recording which of its threads are alive now, and their names. Needs the lock. */
void luge_thread_info_note_alive(const struct luge_recording *recording);

#endif
