/* What xray-fdr and xray-profiling have in common: a log that is kept in memory as a list of
 * blocks, and the round of initialising, finalising and flushing, which can repeat. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_MEMORY_LOG_H
#define LUGE_RUNTIME_XRAY_LOGS_MEMORY_LOG_H

#include "common/llvm_log.h"
#include "runtime/xray/logs/mode.h"
#include "runtime/xray/options.h"

struct luge_xray_block {
	struct luge_xray_block *next;
	size_t capacity; /* 0 if it lies in a slab */
	size_t size;
	uint8_t bytes[];
};

/* NULL if there is no memory. */
struct luge_xray_block *luge_xray_block_new(size_t capacity);
void luge_xray_block_free(struct luge_xray_block *block);

union luge_log_header {
	struct luge_llvm_header fdr;
	struct luge_llvm_profile_header profile;
};

/* The mode sets the first four fields. */
struct luge_memory_log {
	enum luge_xray_scope mode;
	struct luge_log_group *group;
	/* Readies the mode for `options`, and installs its handlers. */
	void (*start)(void);
	void (*write_header)(union luge_log_header *header);

	struct luge_xray_mode_options options;
	XRayLogInitStatus state;
	bool is_provisional; /* the environment started it, and the program may start it afresh */
	bool has_delivered;  /* the program has asked for a log */
	union luge_log_header header;
	struct luge_xray_block *oldest;
	struct luge_xray_block *newest;
	struct luge_xray_block *slabs;
};

/* The mode keeps these three from running at the same time. The first gives a block that shares its
 * pages with others and lasts until the flush, or NULL. */
struct luge_xray_block *luge_memory_log_carve(struct luge_memory_log *log, size_t size);
void luge_memory_log_add(struct luge_memory_log *log, struct luge_xray_block *block);
struct luge_xray_block *luge_memory_log_take_oldest(struct luge_memory_log *log);

XRayLogInitStatus luge_memory_log_init(struct luge_memory_log *log, const char *options,
				       size_t size);
XRayLogInitStatus luge_memory_log_finalize(struct luge_memory_log *log);
XRayLogFlushStatus luge_memory_log_flush(struct luge_memory_log *log);

/* Writes the log, if it holds anything, and otherwise says why it does not. */
void luge_memory_log_exiting(struct luge_memory_log *log);

/* In the child of a fork. A log that is being added to starts out empty there. One that has been
 * finalised is left for the parent to write at exit. */
void luge_memory_log_forked(struct luge_memory_log *log);

#endif
