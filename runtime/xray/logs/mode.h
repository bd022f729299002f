/* One of the three built-in modes, as the rest of the XRay layer sees it. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_MODE_H
#define LUGE_RUNTIME_XRAY_LOGS_MODE_H

#include "runtime/base/clock.h"
#include "runtime/xray/logs/thread_log.h"

#include <luge_xray.h>

struct luge_xray_mode {
	const char *name;
	struct luge_log_group *group;
	/* As in XRayLogImpl. */
	XRayLogInitStatus (*init)(size_t buffer_size, size_t buffer_max, void *options,
				  size_t size);
	XRayLogInitStatus (*finalize)(void);
	XRayLogFlushStatus (*flush)(void);
	luge_builtin_handler *handler;
	/* As in struct luge_feature. */
	void (*exiting)(void);
	void (*forked)(void);
};

static inline uint64_t luge_xray_clamp(uint64_t value, uint64_t least, uint64_t most)
{
	if (value < least)
		return least;
	return value < most ? value : most;
}

#endif
