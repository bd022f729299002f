/* xray-fdr: each thread fills a buffer from a common pool, where the oldest is overwritten. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_FDR_H
#define LUGE_RUNTIME_XRAY_LOGS_FDR_H

#include "common/llvm_log.h"
#include "runtime/xray/logs/filter.h"

extern const struct luge_xray_mode luge_xray_fdr;

/* The rest is shared by this unit's two files. */

enum { LUGE_FDR_METADATA = sizeof(struct luge_fdr_metadata), LUGE_FDR_LARGEST_EVENT = 1 << 30 };

struct luge_fdr_log {
	struct luge_thread_log common;
	uint8_t *_Atomic cursor;
	uint8_t *end;
	uint64_t base_ticks; /* that the next record's time counts from */
	struct luge_xray_block *block;
	uint32_t block_pid; /* of the process that took it */
	struct luge_filter filter;
};

extern struct luge_log_group luge_fdr_group __attribute__((visibility("hidden")));

/* Begins a record at `*at`, with its other bytes zero, and moves `*at` past it. */
LUGE_INLINE struct luge_fdr_metadata *luge_fdr_put(uint8_t **at, enum luge_fdr_type type)
{
	struct luge_fdr_metadata *record = (struct luge_fdr_metadata *)*at;
	const uint64_t words[] = { type, 0 };

	__builtin_memcpy(record, words, sizeof *record);
	*at += sizeof *record;
	return record;
}

/* Sled code. */
luge_builtin_handler luge_fdr_handle;
luge_thread_log_work luge_fdr_work;
void luge_fdr_keep_open_calls(struct luge_fdr_log *log);

struct luge_fdr_swap {
	struct luge_fdr_log *log;
	size_t room;
	uint64_t ticks;
};

/* Takes a struct luge_fdr_swap. Gives the log a new buffer, or none if there is no memory. */
luge_side_work luge_fdr_swap;

#endif
