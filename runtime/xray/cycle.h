/* What xray-fdr and xray-profiling have in common: a log that is kept in memory as a list of
 * blocks, and the round of initialising, finalising and flushing, which can repeat. */
#ifndef LUGE_RUNTIME_XRAY_CYCLE_H
#define LUGE_RUNTIME_XRAY_CYCLE_H

#include "runtime/xray/modes.h"

struct luge_xray_block {
	struct luge_xray_block *next;
	size_t capacity; /* 0 if it lies in a slab */
	size_t size;
	uint8_t bytes[];
};

/* NULL if there is no memory. */
struct luge_xray_block *luge_xray_block_new(size_t capacity);
void luge_xray_block_free(struct luge_xray_block *block);

enum { LUGE_XRAY_HEADER_SIZE = 32 };

struct luge_xray_cycle {
	struct luge_lanes *lanes;
	/* Readies the mode for `options`, and installs its handlers. */
	void (*start)(void);
	void (*write_header)(uint8_t header[LUGE_XRAY_HEADER_SIZE]);

	struct luge_xray_mode_options options;
	XRayLogInitStatus state;
	bool is_provisional; /* the environment started it, and the program may start it afresh */
	bool has_delivered;  /* the program has asked for a log */
	uint8_t header[LUGE_XRAY_HEADER_SIZE];
	struct luge_xray_block *oldest;
	struct luge_xray_block *newest;
	struct luge_xray_block *slabs;
};

/* The mode keeps these three from running at the same time. The first gives a block that shares its
 * pages with others and lasts until the flush, or NULL. */
struct luge_xray_block *luge_xray_cycle_carve(struct luge_xray_cycle *cycle, size_t size);
void luge_xray_cycle_add(struct luge_xray_cycle *cycle, struct luge_xray_block *block);
struct luge_xray_block *luge_xray_cycle_take_oldest(struct luge_xray_cycle *cycle);

XRayLogInitStatus luge_xray_cycle_init(struct luge_xray_cycle *cycle, const char *options,
				       size_t size);
XRayLogInitStatus luge_xray_cycle_finalize(struct luge_xray_cycle *cycle);
XRayLogFlushStatus luge_xray_cycle_flush(struct luge_xray_cycle *cycle);

/* Writes the log, if it holds anything. */
void luge_xray_cycle_exiting(struct luge_xray_cycle *cycle);

/* A child that is logging starts with an empty log. One that is finalised is the parent's to write
 * at exit. */
void luge_xray_cycle_forked(struct luge_xray_cycle *cycle);

#endif
