/* xray-profiling: each thread keeps a call tree, which ends up as a list of paths. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_PROFILING_H
#define LUGE_RUNTIME_XRAY_LOGS_PROFILING_H

#include "runtime/store/calltree.h"
#include "runtime/xray/logs/mode.h"

extern const struct luge_xray_mode luge_xray_profiling;

/* The rest is shared by this unit's two files. */

struct luge_profiling_log {
	struct luge_thread_log common;
	struct luge_calltree tree;
};

extern struct luge_log_group luge_profiling_group __attribute__((visibility("hidden")));

/* Sled code. */
luge_builtin_handler luge_profiling_handle;
luge_thread_log_work luge_profiling_work;

#endif
