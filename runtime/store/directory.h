/* What the processes of a flight recorder share, so that they can use its file's room again: a row
 * for each segment, and the slow calls.
 *
 * Any of them may be stopped or killed at any instruction, so there is no lock. Each decision is
 * one exchange on one word, and whatever follows from it can be done by any process, any time
 * later. The atomics are sequentially consistent, as none is on an event's path. A truncated file
 * turns all of this to zeros, so no index in it is used unchecked. All must be guarded. */
#ifndef LUGE_RUNTIME_STORE_DIRECTORY_H
#define LUGE_RUNTIME_STORE_DIRECTORY_H

#include "runtime/store/table.h"

/* A cursor cannot count more. It also fits the second-level cache, for the copy. */
enum { LUGE_LARGEST_BLOCK = 128 << 10 };

/* It holds the largest record. */
enum { LUGE_SMALLEST_BLOCK = 8 << 10 };

/* Slow calls whose history is kept in quick succession. */
enum { LUGE_BURST = 10 };

/* A segment's state. From LUGE_RUNNING on, it begins the description of a process, and the state is
 * that of the process. */
enum luge_state {
	LUGE_FREE,
	LUGE_BUSY, /* its owner is writing or freeing it */
	/* The same for a process that has no row yet. In place of one, the owner has the low bits
	 * of its pid namespace, and in place of its number its pid. */
	LUGE_JOINING,
	LUGE_RING,
	LUGE_KEPT,
	LUGE_NAMES,
	LUGE_LOG, /* notes and switches */
	LUGE_RUNNING,
	LUGE_LEAVING, /* it has called exit or exec, and may still write */
	LUGE_ENDED,
	LUGE_DIED,
	LUGE_RELEASED, /* only what an incident or a descendant needs of it stays */
};

/* Names a process. All zero is none. */
struct luge_owner {
	uint32_t row; /* 1 + that of its first segment */
	uint32_t process;
};

/* Names an incident. All zero is none. */
struct luge_holder {
	uint64_t number;
	uint32_t row;
	bool is_core; /* the block has events of the slow call itself */
};

/* A block of a ring, or a copy of one. */
struct luge_span_of_stream {
	uint64_t first_ticks; /* 0 if there is no block yet */
	uint64_t last_ticks;  /* 0 while it is being written */
	uint32_t stream;
	uint64_t copied_ticks; /* when it left its ring; 0 if it has not */
};

struct luge_segment_row {
	_Atomic uint64_t claim;    /* see segment.h */
	_Atomic uint64_t offset;   /* 0 while the row is being made */
	uint32_t written;          /* how far it has ever been, and so has room on the disk */
	struct luge_holder holder; /* the incident that was last found to need it */
	union {
		struct luge_span_of_stream block;
		struct {
			_Atomic uint64_t seen_ticks;   /* its last sign of life */
			_Atomic uint64_t needed_ticks; /* by an incident or a descendant, lately */
			uint64_t pid_namespace;
			_Atomic uint32_t pid;    /* 0 until the rest is set */
			struct luge_owner names; /* the ancestor whose ids it has inherited */
		} process;
	};
};

struct luge_incident {
	struct luge_slow_call call;
	/* Its process keeps the blocks that were in use between these times. */
	uint64_t since_ticks;
	uint64_t until_ticks;
	uint64_t threshold_ticks;
	uint32_t owner_row;
	bool was_holder; /* so letting it go may free something */
};

struct luge_shared_directory {
	struct luge_directory_chunk told;
	uint32_t segment_size;
	_Atomic uint64_t last_generation;
	_Atomic uint64_t short_end; /* see growth.h */
	/* These five are hints, which a killed process can leave wrong. */
	_Atomic uint32_t found_too_many; /* what the next was when a ring was last refused */
	_Atomic uint32_t live_segments;  /* in the rings of living processes, at most */
	_Atomic int32_t free_segments;
	_Atomic uint32_t next_to_search;
	_Atomic uint32_t joined_since_trimming;
	_Atomic uint64_t next_survey_ticks; /* when it is next checked which processes live */
	_Atomic uint64_t disk_full_ticks;   /* since when; 0 if it is not */
	_Atomic uint64_t last_slow_call;
	/* The rate limit allows a burst of incidents, and earns one back each second. */
	_Atomic uint64_t earned_back_ticks; /* when the whole burst is available again */
	_Atomic uint32_t admissions;
	_Atomic uint32_t recent[LUGE_BURST]; /* 1 + the rows of the latest admissions */
	struct luge_table_place places[LUGE_TABLES];
};

/* One process's view. All zero is closed. */
struct luge_directory {
	struct luge_shared_directory *_Atomic shared;
	struct luge_file *file;
	struct luge_table tables[LUGE_TABLES];
	uint32_t segment_size;
	/* The segments that the rings of living processes may grow to, and take to start with. */
	uint32_t ring_quota;
	uint32_t ring_limit;
	uint64_t second;        /* in ticks */
	uint64_t pid_namespace; /* the caller sets it: pids mean the same to those that agree in it
				 */
	struct luge_owner self;
	_Atomic uint64_t wanted_until_ticks; /* no incident of this process reaches further */
};

/* Makes the file's directory if it has none, which raises it to version 2. One thread at a time. */
enum luge_loss luge_directory_open(struct luge_directory *directory, struct luge_file *file,
				   uint64_t ring_size, bool has_triggers);

/* No other thread may be using it. */
void luge_directory_close(struct luge_directory *directory);

static inline uint32_t luge_segment_count(const struct luge_directory *directory)
{
	return luge_table_count(&directory->tables[LUGE_TABLE_SEGMENTS]);
}

/* As luge_table_row(). */
static inline struct luge_segment_row *luge_segment_row(struct luge_directory *directory,
							uint32_t index)
{
	return luge_table_row(&directory->tables[LUGE_TABLE_SEGMENTS], index);
}

/* `bytes`, rounded up to whole pages. */
size_t luge_whole_pages(size_t bytes);

#endif
