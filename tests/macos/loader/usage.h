/* The time that threads have spent on a CPU and waiting for one. */
#ifndef LOADER_USAGE_H
#define LOADER_USAGE_H

#include "threads.h"

#include <stdbool.h>

/* Each is for a thread that is alive. */
uint64_t thread_cpu_ns(const struct thread *thread);
bool thread_is_runnable(const struct thread *thread);

#endif
