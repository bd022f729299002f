/* The three built-in modes, as the rest of the layer sees them. */
#ifndef LUGE_RUNTIME_XRAY_MODES_H
#define LUGE_RUNTIME_XRAY_MODES_H

#include "runtime/xray/lanes.h"

#include <luge_xray.h>

struct luge_xray_mode {
	const char *name;
	XRayLogInitStatus (*init)(size_t buffer_size, size_t buffer_max, void *options,
				  size_t size);
	XRayLogInitStatus (*finalize)(void);
	XRayLogFlushStatus (*flush)(void);
	luge_bare_handler *handler;
	/* Both are quiet. The first holds the engine's lock, and the second runs in the child. */
	void (*exiting)(void);
	void (*forked)(void);
};

extern const struct luge_xray_mode luge_xray_basic, luge_xray_fdr, luge_xray_profiling;

static inline luge_handler luge_xray_bare(luge_bare_handler *handler)
{
	return (luge_handler)handler + LUGE_HANDLER_IS_BARE;
}

static inline uint64_t luge_xray_clamp(uint64_t value, uint64_t least, uint64_t most)
{
	if (value < least)
		return least;
	return value < most ? value : most;
}

/* The ticks in so many microseconds. */
uint64_t luge_xray_ticks(uint64_t microseconds);

/* Registers them, unless that has been done. Needs the engine's lock. */
void luge_xray_register_modes(void);

/* Notes that a mode has been initialised. */
void luge_xray_note_logging(void);

/* Whether it is xray_mode, and not the program, that is initialising one. */
bool luge_xray_is_starting(void);

#endif
