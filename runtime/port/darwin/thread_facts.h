/* What Darwin says of one of this process's threads. */
#ifndef LUGE_RUNTIME_PORT_DARWIN_THREAD_FACTS_H
#define LUGE_RUNTIME_PORT_DARWIN_THREAD_FACTS_H

#include <libproc.h>
#include <stdbool.h>

/* Sets errno if it fails. */
bool luge_describe_thread(uint32_t tid, struct proc_threadinfo *info);

#endif
