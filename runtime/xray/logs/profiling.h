/* xray-profiling: each thread keeps a call tree, which ends up as a list of paths. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_PROFILING_H
#define LUGE_RUNTIME_XRAY_LOGS_PROFILING_H

#include "runtime/store/calltree.h"
#include "runtime/xray/logs/mode.h"

extern const struct luge_xray_mode luge_xray_profiling;

/* The rest is shared by this unit's two files. */

enum { LUGE_PROFILING_PARTS = 14 };

struct luge_profiling_log {
	struct luge_thread_log common;
	struct luge_calltree tree;
	/* The tree's nodes, in the order of their numbers. Each part is twice the one before. */
	struct luge_profile_node *parts[LUGE_PROFILING_PARTS];
	unsigned part_count;
	struct luge_backoff backoffs[LUGE_CALLTREE_NEEDS];
};

struct luge_profiling_growth {
	struct luge_profiling_log *log;
	enum luge_calltree_need need;
};

/* Takes a struct luge_profiling_growth. */
luge_side_work luge_profiling_make_room;

extern struct luge_log_group luge_profiling_group __attribute__((visibility("hidden")));

/* Sled code. */
luge_builtin_handler luge_profiling_handle;
luge_thread_log_work luge_profiling_work;
void luge_profiling_grow(struct luge_calltree *tree, enum luge_calltree_need need);

#endif
