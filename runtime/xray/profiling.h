/* xray-profiling: each thread keeps a call tree, which ends up as a list of paths. */
#ifndef LUGE_RUNTIME_XRAY_PROFILING_H
#define LUGE_RUNTIME_XRAY_PROFILING_H

#include "runtime/event/calltree.h"
#include "runtime/xray/lanes.h"

struct luge_profiling_lane {
	struct luge_lane lane;
	struct luge_calltree tree;
};

extern struct luge_lanes luge_profiling_lanes __attribute__((visibility("hidden")));

/* On the event path. */
luge_bare_handler luge_profiling_handle;
luge_lane_work luge_profiling_work;

#endif
