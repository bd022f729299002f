/* Holds every thread but the caller still. Any of them may own a lock, so until they are resumed
 * the caller must take none, and must not call malloc. */
#ifndef LUGE_PATCHER_WRITE_DARWIN_OTHER_THREADS_H
#define LUGE_PATCHER_WRITE_DARWIN_OTHER_THREADS_H

#include <mach/mach.h>

struct luge_other_threads {
	thread_act_array_t ports;
	mach_msg_type_number_t count;
};

/* On failure none is left suspended. */
kern_return_t luge_other_threads_suspend(struct luge_other_threads *others);
void luge_other_threads_resume(const struct luge_other_threads *others);

#endif
