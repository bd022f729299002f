/* What version 2 adds to format.h: room that is used again, and the list of slow calls.
 * docs/format.md is the specification. */
#ifndef LUGE_COMMON_SEGMENTS_H
#define LUGE_COMMON_SEGMENTS_H

#include "common/format.h"

/* A piece of the file that keeps its place and size, while what it holds is replaced. Chunks follow
 * this header, aligned as they are in the file. Whatever lies past `used` is stale, and the file
 * may end there.
 *
 * A writer clears `generation` before it replaces anything, and sets a new one afterwards. While
 * that stays the same, `used` only grows, and what lies within it changes only in a live block. */
struct luge_segment_chunk {
	struct luge_chunk chunk; /* `size` is the whole piece; `process` is the owner */
	uint64_t generation;     /* 0 while it holds nothing */
	uint32_t used;           /* bytes, with this header */
	uint32_t holds;          /* enum luge_segment_content */
	/* The times between which its block was written to; the second is 0 while it still is.
	 * Both are 0 if it holds no block. */
	uint64_t first_ticks;
	uint64_t last_ticks;
};

enum luge_segment_content {
	LUGE_SEGMENT_DESCRIPTIONS = 1, /* chunks of any type but events and profile */
	LUGE_SEGMENT_LIVE = 2,         /* one live block, which may grow */
	LUGE_SEGMENT_KEPT = 3,         /* one block that was copied out of a ring */
};

/* A part of a chunk that is too large for a segment. Its bytes follow. */
struct luge_fragment_chunk {
	struct luge_chunk chunk;
	uint32_t serial; /* the same in all parts of that chunk, and in no other's in the file */
	uint32_t whole_size;
	uint32_t offset; /* of these bytes in that chunk */
	uint32_t reserved;
};

enum luge_table_kind {
	LUGE_TABLE_SEGMENTS,   /* the writers' own */
	LUGE_TABLE_SLOW_CALLS, /* the latest ones */
	LUGE_TABLE_INCIDENTS,  /* those whose history is kept; the rest of a row is the writers' */
	LUGE_TABLES,
};

/* A part of a table, updated in place. Rows follow for as far as whole ones fit. */
struct luge_table_chunk {
	struct luge_chunk chunk;
	uint32_t kind;
	uint32_t row_size;
	uint8_t reserved[24];
};

enum luge_slow_flag {
	LUGE_SLOW_RUNNING = 1, /* it had not ended at `end_ticks`, the last time that it was seen */
	LUGE_SLOW_UNWOUND = 2, /* an exception, a longjmp or the end of its thread left it */
	LUGE_SLOW_SUSPENDED = 4, /* a live recording took the events of some of its time */
};

/* A row of 0 is empty, and one of this is being written. */
#define LUGE_SLOW_BUSY UINT64_MAX

/* A call that tripped `when`. It begins a row of either table, and may stand in both. While
 * `number` stays the same, only `end_ticks` and `flags` change. */
struct luge_slow_call {
	uint64_t number; /* in the run, from 1 */
	/* The start is read just after the entry's time, and the end just before the exit's. */
	uint64_t start_ticks;
	uint64_t end_ticks;
	uint32_t process; /* its chunks may be gone */
	uint32_t names;   /* a process in which `id` means the same, and which outlasts that one */
	uint32_t stream;  /* 0 if the thread had stored nothing */
	uint32_t pid;
	uint32_t tid;
	uint32_t id;
	uint32_t flags;   /* enum luge_slow_flag */
	uint32_t trigger; /* which `when` of the options, from 1 */
};

/* What the processes of a flight recorder share. The rest of the chunk is the writers' own. */
struct luge_directory_chunk {
	struct luge_chunk chunk;
	/* Slow calls whose history was let go: for the rate limit, and to make room. */
	uint64_t displaced;
	uint64_t evicted;
	/* Processes whose rings were used again, after they had ended well or had died. */
	uint64_t dropped_ended;
	uint64_t dropped_died;
	uint64_t dropped_switches; /* segments of old switch chunks that were used again */
	/* Bit N is for the Nth `when`: it has matched a function; one of those was called. */
	uint32_t triggers_matched;
	uint32_t triggers_seen;
};

_Static_assert(sizeof(struct luge_segment_chunk) == LUGE_CHUNK_ALIGN, "layout of version 2");
_Static_assert(sizeof(struct luge_fragment_chunk) == 48, "layout of version 2");
_Static_assert(sizeof(struct luge_table_chunk) == 64, "layout of version 2");
_Static_assert(sizeof(struct luge_slow_call) == 56, "layout of version 2");
_Static_assert(sizeof(struct luge_directory_chunk) == 80, "layout of version 2");

#endif
