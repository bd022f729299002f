/* xray-fdr: each thread fills a buffer from a common pool, where the oldest is overwritten. */
#ifndef LUGE_RUNTIME_XRAY_FDR_H
#define LUGE_RUNTIME_XRAY_FDR_H

#include "runtime/xray/event/filter.h"

/* The first bytes of the 16-byte records. */
enum luge_fdr_record {
	LUGE_FDR_NEW_BUFFER = 0x01,
	LUGE_FDR_CPU = 0x05,
	LUGE_FDR_TIME_WRAP = 0x07,
	LUGE_FDR_WALL_TIME = 0x09,
	LUGE_FDR_CUSTOM_EVENT = 0x0b,
	LUGE_FDR_ARGUMENT = 0x0d,
	LUGE_FDR_EXTENTS = 0x0f,
	LUGE_FDR_TYPED_EVENT = 0x11,
	LUGE_FDR_PID = 0x13,
};

enum { LUGE_FDR_RECORD = 16, LUGE_FDR_FUNCTION_RECORD = 8, LUGE_FDR_LARGEST_EVENT = 1 << 30 };

struct luge_fdr_lane {
	struct luge_lane lane;
	uint8_t *_Atomic cursor;
	uint8_t *end;
	uint64_t base_ticks; /* that the next record's time counts from */
	struct luge_xray_block *block;
	uint32_t block_pid; /* of the process that took it */
	struct luge_filter filter;
};

extern struct luge_lanes luge_fdr_lanes __attribute__((visibility("hidden")));

/* Writes a record whose fields, packed, are the bytes of `first` and then 7 of `second`. Returns
 * its end. Payloads leave records unaligned. */
LUGE_INLINE uint8_t *luge_fdr_put(uint8_t *at, enum luge_fdr_record type, uint64_t first,
				  uint64_t second)
{
	const uint64_t words[] = { first << 8 | type, second << 8 | first >> 56 };

	__builtin_memcpy(at, words, sizeof words);
	return at + sizeof words;
}

/* On the event path. */
luge_bare_handler luge_fdr_handle;
luge_lane_work luge_fdr_work;
void luge_fdr_keep_open_calls(struct luge_fdr_lane *lane);

struct luge_fdr_swap {
	struct luge_fdr_lane *lane;
	size_t room;
	uint64_t ticks;
};

/* Work aside, for a struct luge_fdr_swap: gives the lane a new buffer, or none without memory. */
luge_aside_work luge_fdr_swap;

#endif
