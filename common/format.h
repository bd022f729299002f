/* The trace file: a header, then typed and sized chunks. docs/format.md is the specification.
 * Integers are little-endian. A released layout never changes; new data gets a new type. */
#ifndef LUGE_COMMON_FORMAT_H
#define LUGE_COMMON_FORMAT_H

#include <stdbool.h>
#include <stdint.h>

#define LUGE_MAGIC "\x89LUGE\r\n\x1a"

/* A file begins as version 1, which every released runtime can join. The first flight recorder to
 * divide it into segments raises it to version 2. */
enum { LUGE_FORMAT_APPENDED = 1, LUGE_FORMAT_SEGMENTED = 2 };
#define LUGE_FORMAT_VERSION 2 /* the highest */

/* The same instant on the clock that stamps events and on the monotonic clock. The pairs in a
 * process's chunks turn its ticks into time. */
struct luge_clock_pair {
	uint64_t ticks;
	uint64_t ns;
};

enum luge_clock_source { LUGE_CLOCK_COUNTER = 1, LUGE_CLOCK_MONOTONIC = 2 };

enum luge_file_flag {
	LUGE_FILE_RING = 1, /* old blocks were overwritten on purpose: a gap is no loss */
	LUGE_FILE_PROFILE = 2,
	LUGE_FILE_ALLOC = 4,
	LUGE_FILE_SNAPSHOT = 8,
	LUGE_FILE_BUDGET = 16,
	LUGE_FILE_PACKED = 32,
	LUGE_FILE_COARSE = 64, /* `resolution` made every function coarse but those of `when` */
	LUGE_FILE_CHILD_LEFT = 128, /* a program was run with an environment that hid the run */
	LUGE_FILE_WAITS = 256,
	LUGE_FILE_LIBC = 512,
};

/* Why something could not be stored. */
enum luge_loss {
	LUGE_LOSS_NONE,
	LUGE_LOSS_MAX_SIZE,
	LUGE_LOSS_DISK_FULL,
	LUGE_LOSS_SIZE_LIMIT, /* RLIMIT_FSIZE */
	LUGE_LOSS_NO_ACCESS,  /* the program closed the file and may not open it again */
	LUGE_LOSS_NO_MEMORY,
	LUGE_LOSS_IO_ERROR,
	LUGE_LOSS_SANDBOX,   /* the program's seccomp filter refuses the calls that storing takes */
	LUGE_LOSS_TRUNCATED, /* the file was cut short; this takes the place of an earlier cause */
	LUGE_LOSS_NO_PAGE,   /* the disk could not take a store to a mapped page */
};

/* Every process of the run maps this and updates the counters in it atomically. */
struct luge_file_header {
	char magic[8];
	uint32_t version;
	uint32_t header_size; /* the first chunk starts here */
	uint64_t run_id;
	uint32_t clock_source;
	uint32_t flags;
	struct luge_clock_pair start;
	uint64_t start_unix_ns;
	uint64_t max_size;
	uint64_t end;  /* bytes given out to chunks; a killed writer may not have filled them */
	uint64_t lost; /* entries and exits that could not be stored */
	uint64_t lost_records;  /* marks, custom events and allocations that could not be stored */
	uint64_t slow_calls;    /* calls that tripped `when` */
	uint64_t slow_skipped;  /* those among them whose history was let go */
	uint64_t since_ticks;   /* in a snapshot: earlier events are there for context only */
	uint32_t last_serial;   /* the last process or stream number given out; they start at 1 */
	uint32_t loss;          /* enum luge_loss, the first cause */
	uint32_t event_cost_ps; /* the writer's estimate of what one event costs */
	uint32_t resolution_ns; /* the longest time between ticks; 0 if nothing can be coarse */
};

/* Chunks start at multiples of this. Zero bytes between chunks are room that was never filled. */
#define LUGE_CHUNK_ALIGN 64
#define LUGE_CHUNK_MAGIC 0x6b6e6843u

enum luge_chunk_type {
	LUGE_CHUNK_PROCESS = 1,
	LUGE_CHUNK_MODULE = 2,
	LUGE_CHUNK_EVENTS = 3,
	LUGE_CHUNK_PROFILE = 4,
	LUGE_CHUNK_SWITCH = 5,
	LUGE_CHUNK_NOTE = 6,
	LUGE_CHUNK_RUN = 7,
	LUGE_CHUNK_SHARED = 8, /* the writers' own, mapped by each; means nothing to a reader */
	/* Version 2: see segments.h. */
	LUGE_CHUNK_DIRECTORY = 9,
	LUGE_CHUNK_TABLE = 10,
	LUGE_CHUNK_SEGMENT = 11,
	LUGE_CHUNK_FRAGMENT = 12,
	LUGE_CHUNK_PACKED = 13, /* in either version: see pack/packed.h */
};

struct luge_chunk {
	uint32_t magic;
	uint32_t type;
	uint32_t size;    /* with this header; the next chunk is at the next aligned offset */
	uint32_t process; /* the number of the process that this describes or comes from */
	struct luge_clock_pair time;
};

/* The chunks that all processes of a run map, of which there is one each. */
enum luge_area { LUGE_AREA_DIRECTORY, LUGE_AREA_BUDGET, LUGE_AREAS };

/* If a file has one, it is the first chunk. It is mapped and updated like the header. */
struct luge_run_chunk {
	struct luge_chunk chunk;
	/* Processes that have joined, and those among them that have stopped recording or called
	 * exit, _exit or exec. Once nothing writes to the file, the difference is how many died. */
	uint32_t begun;
	uint32_t ended;
	uint64_t areas[LUGE_AREAS]; /* offsets in the file; 0 for none yet */
	uint64_t ticker_ns;         /* the CPU time that the ticks have taken */
};

/* How a file begins, unless the first release made it. */
struct luge_file_start {
	struct luge_file_header header;
	struct luge_run_chunk run;
};

/* A program image in a process: fork and exec each make a new one. Function ids belong to it.
 * Followed by NUL-ended strings: the host, the options, then the arguments of the command. */
struct luge_process_chunk {
	struct luge_chunk chunk;
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t forked_from;   /* a process number, or 0 after exec */
	uint32_t inherited_ids; /* ids below this mean what they do in `forked_from` */
};

struct luge_function_row {
	uint64_t address; /* as linked: the value of its symbol */
	uint32_t name;    /* offset of the mangled name among the strings; 0 if it has none */
	uint32_t size;    /* of its code; 0 if unknown */
};

/* Ids that are of no function with sleds. In a profile, a child with one of the first two holds
 * its parent's waiting. The module of the C library's calls has the third, and is no file. */
enum { LUGE_ID_BLOCKED = 1, LUGE_ID_PREEMPTED = 2, LUGE_ID_FIRST_LIBC = 16 };
#define LUGE_LIBC_MODULE "libc"

/* An executable or library with sleds. Its functions have the ids from `first_id` on, in the order
 * of its map. Followed by `count` rows, then NUL-ended strings, the first being its path. */
struct luge_module_chunk {
	struct luge_chunk chunk;
	uint32_t first_id;
	uint32_t count;
	uint32_t symbol_count; /* function symbols, with sleds or not, but for the runtime's */
	uint32_t build_id_size;
	uint8_t build_id[32];
};

/* A stream is what one thread did in one process. */
struct luge_stream_info {
	uint32_t stream;
	uint32_t pid; /* differs from its process's for a child of vfork */
	uint32_t tid;
	/* How much of the time from its last record to `alive_ticks` it waited, of UINT16_MAX. */
	uint16_t blocked_share;
	uint16_t preempted_share;
	uint64_t alive_ticks; /* if not 0, the thread was still running at this time */
	char name[32];        /* NUL-padded; the one with the highest sequence counts */
};

/* A block of one stream's records, which follow it. chunk.time is when the block was begun.
 *
 * Threads write to live blocks, which are mapped from the file, and copy them to the end of it
 * before using them again. So blocks stand in any order, and one can stand twice: the live one
 * counts, or else the longer. A gap in the sequence is history that was overwritten. */
struct luge_events_chunk {
	struct luge_chunk chunk;
	struct luge_stream_info thread;
	uint64_t sequence; /* from 1; 0 in a block that holds nothing */
	uint32_t id_bits;  /* until a LUGE_RECORD_EPOCH says otherwise */
	uint32_t live;
};

/* Records are made of 32-bit words. The low two bits of the first word, the head, give the kind.
 * The second word is the low half of the time in ticks; the high half is that of chunk.time until
 * a LUGE_RECORD_EPOCH gives another. Time can step back a little where a signal handler ran.
 *
 *   entry        id << 2 | kind, time, position
 *   exit, tail   luge_exit_check(position, id_bits) | id << 2 | kind, time
 *   other        words << 8 | type << 2, time, payload; `words` counts the whole record
 *
 * A position is the low half of the stack pointer at the sled, plus a constant. It is the same at
 * a call's entry and exit, and lower in its callees.
 *
 * The head is stored first and the time last. A head of 0 is one word that was never filled. A
 * time of 0 marks a record that was cut short: an entry or exit then has the time of the record
 * before it, a position of 0 is unknown, and any other record is void. */
enum luge_kind { LUGE_KIND_OTHER, LUGE_KIND_ENTRY, LUGE_KIND_EXIT, LUGE_KIND_TAIL };

/* In place of the time of an entry or exit that read no clock. It came after the latest reading,
 * and before the tick that followed that. */
#define LUGE_TIME_COARSE 1

#define LUGE_ENTRY_WORDS 3
#define LUGE_EXIT_WORDS 2
#define LUGE_TICK_WORDS 2
#define LUGE_ARGUMENT_WORDS 4
#define LUGE_MAX_ID_BITS 26
#define LUGE_MAX_PAYLOAD 4096

/* Payloads, in order. A u64 is two words, the low one first; bytes are padded to a word. */
enum luge_record_type {
	LUGE_RECORD_PAD = 1,      /* a head alone, with no time */
	LUGE_RECORD_EPOCH = 2,    /* u32 high half of the time, its own included; u32 id_bits */
	LUGE_RECORD_PAUSE = 3,    /* u64 ticks that the runtime took, up to this record's time */
	LUGE_RECORD_MARK = 4,     /* u32 size; bytes, LUGE_MAX_PAYLOAD at most */
	LUGE_RECORD_ARGUMENT = 5, /* u64 first argument of the entry just before it */
	LUGE_RECORD_CUSTOM = 6,   /* u32 size; bytes, LUGE_MAX_PAYLOAD at most */
	LUGE_RECORD_TYPED = 7,    /* u64 type; u32 size; bytes, LUGE_MAX_PAYLOAD at most */
	LUGE_RECORD_ALLOC = 8,    /* u64 address; u64 size; u32 position, as a callee's would be */
	LUGE_RECORD_FREE = 9,     /* u64 address */
	LUGE_RECORD_SLOW = 10,    /* u64 ticks at the entry; u32 id: the next exit tripped `when` */
	LUGE_RECORD_THREAD_END = 11, /* nothing: the thread has left every call */
	/* u32 position, as a callee of the catching frame would have: the stack was unwound to it.
	 * Calls at or below it on that stack are left, but may be resumed, as in a coroutine. */
	LUGE_RECORD_UNWIND = 12,
	/* A tick has come since the record before, so the time since the latest reading goes to the
	 * innermost call. Optionally u32: by how many microseconds it was late, if it was. */
	LUGE_RECORD_TICK = 13,
	/* One to three u64, each an enum luge_wait_state << 56 | nanoseconds: how long the thread
	 * has been off the CPU. What fits was since the record before; the rest was in short
	 * pieces. */
	LUGE_RECORD_WAIT = 14,
	/* u32 position and u32 id of an open call; u32 kind | label size << 8 | size << 16; the
	 * label's bytes, then the value's. */
	LUGE_RECORD_VALUE = 15,
	/* Only in a packed block's outline, for records that it leaves out. Its time is the latest
	 * reading among them, or LUGE_TIME_COARSE. Optionally u32: id << 2 of the innermost call at
	 * the latest tick, or 0; plus LUGE_OMITTED_COARSE if a coarse event follows that reading.
	 */
	LUGE_RECORD_OMITTED = 16,
	/* As a tick, but the thread or the ticker has just woken. So unlike one it is no sample of
	 * what the thread does while it runs. */
	LUGE_RECORD_WAKE = 17,
};

enum { LUGE_OMITTED_COARSE = 1 };

enum luge_wait_state {
	LUGE_WAIT_BLOCKED = 1,
	LUGE_WAIT_PREEMPTED = 2,
	LUGE_WAIT_ESTIMATED = 4, /* with either: only the sum of the two was measured */
	/* No wait: running time since the latest reading that the latest tick's function is due. */
	LUGE_WAIT_SAMPLED = 8,
};

enum { LUGE_WAIT_STATE_SHIFT = 56, LUGE_MOST_WAIT_WORDS = 8 };

/* The first six are integers of up to 8 bytes. */
enum luge_value_kind {
	LUGE_VALUE_SIGNED = 1,
	LUGE_VALUE_UNSIGNED = 2,
	LUGE_VALUE_HEX = 3,
	LUGE_VALUE_BOOL = 4,
	LUGE_VALUE_FLOAT = 5,      /* the bits of a float or a double */
	LUGE_VALUE_UNREADABLE = 6, /* the address that could not be read */
	LUGE_VALUE_STRING = 7,
	LUGE_VALUE_CUT_STRING = 8, /* it goes on */
	LUGE_VALUE_NAME = 9,       /* of an enumerator */
	/* These three have no bytes. */
	LUGE_VALUE_NULL = 10,
	LUGE_VALUE_OPTIMISED_OUT = 11,
	LUGE_VALUE_TAIL_CALL = 12, /* so there is no result yet */
	/* Of the C library's calls. */
	LUGE_VALUE_CALLER = 13,   /* struct luge_call_site */
	LUGE_VALUE_HOLDER = 14,   /* the tid that had the mutex as the wait began */
	LUGE_VALUE_AWAITED = 15,  /* the address of a lock */
	LUGE_VALUE_RELEASED = 16, /* likewise */
};

enum { LUGE_LONGEST_LABEL = 63, LUGE_LONGEST_VALUE = 255 };

/* Addresses are as linked, in the module that has `first_id`. */
struct luge_call_site {
	uint32_t first_id;
	uint32_t return_address;
	uint32_t target; /* of the direct call that returns there; 0 if it is none */
};

#define LUGE_POSITION_HASH 0x1e3779b1u

/* The bits of an exit's head that its id does not need. */
static inline uint32_t luge_exit_check_mask(uint32_t id_bits)
{
	return ~0u << (id_bits + 2);
}

/* They hold a hash of the position, which tells apart open calls of one function. */
static inline uint32_t luge_masked_exit_check(uint32_t position, uint32_t check_mask)
{
	return position * LUGE_POSITION_HASH & check_mask;
}

static inline uint32_t luge_exit_check(uint32_t position, uint32_t id_bits)
{
	return luge_masked_exit_check(position, luge_exit_check_mask(id_bits));
}

/* The head of a call's exit, if that is a tail call; a plain exit's lacks only the lowest bit.
 * `head` is the call's id << 2, with any kind. */
static inline uint32_t luge_tail_head(uint32_t head, uint32_t position, uint32_t check_mask)
{
	return luge_masked_exit_check(position, check_mask) | head | LUGE_KIND_TAIL;
}

static inline uint32_t luge_other_head(enum luge_record_type type, uint32_t words)
{
	return words << 8 | (uint32_t)type << 2;
}

static inline uint32_t luge_record_type(uint32_t head)
{
	return head >> 2 & 0x3f;
}

static inline bool luge_record_is_tick_or_wake(uint32_t type)
{
	return type == LUGE_RECORD_TICK || type == LUGE_RECORD_WAKE;
}

/* Whether coarse events count as coming after the time of such a record, as they do after that of
 * an exact event. The other types come by the count of events and not by the clock, so charging
 * time at them would favour code that makes many calls. */
static inline bool luge_record_is_reading(uint32_t type)
{
	return luge_record_is_tick_or_wake(type) || type == LUGE_RECORD_MARK ||
	       type == LUGE_RECORD_CUSTOM || type == LUGE_RECORD_TYPED ||
	       type == LUGE_RECORD_THREAD_END || type == LUGE_RECORD_UNWIND ||
	       type == LUGE_RECORD_WAIT;
}

/* Never 0, so that a walk over damaged records ends. */
static inline uint32_t luge_record_words(uint32_t head)
{
	if ((head & 3) != LUGE_KIND_OTHER)
		return (head & 3) == LUGE_KIND_ENTRY ? LUGE_ENTRY_WORDS : LUGE_EXIT_WORDS;
	return head >> 8 ? head >> 8 : 1;
}

/* One call path. Node 0 is the root, and a parent comes before its children. Once the tree is
 * full, new paths are counted by function under a child of the root whose id is 0. */
struct luge_profile_node {
	uint32_t parent;
	uint32_t id;
	uint64_t calls;
	uint64_t exits;
	uint64_t self_ticks;
	uint64_t min_ticks; /* of calls that had an exit; both 0 if none did */
	uint64_t max_ticks;
	uint8_t scratch[16]; /* the writer's own */
};

/* A part of one stream's call tree, updated in place: `count` nodes follow, numbered from
 * `first_node`, and then room for more. The other fields count in the part that has node 0. */
struct luge_profile_chunk {
	struct luge_chunk chunk;
	struct luge_stream_info thread;
	uint32_t first_node;
	uint32_t count;
	uint32_t current;    /* the node that the thread was in last */
	uint32_t threads;    /* above 1 if later threads took the tree over; `thread` is the last */
	uint32_t late_ticks; /* how many ticks the thread found late */
	uint32_t longest_late_us; /* and by how much at most */
	uint64_t unplaced_ticks;  /* waiting in pieces too short to be given to a node */
	uint64_t estimated_ticks; /* preemption that was only estimated to be that, and not blocking
				   */
};

enum luge_switch_state {
	LUGE_SWITCH_THROTTLED = 1, /* unpatched to keep the budget */
	LUGE_SWITCH_RESUMED = 2,   /* patched again by the budget */
	LUGE_SWITCH_UNPATCHED = 3, /* by luge_unpatch() */
	LUGE_SWITCH_PATCHED = 4,   /* by luge_patch() */
	LUGE_SWITCH_COARSE = 5,    /* made coarse by the budget, which loses no event */
};

/* Functions that were switched at chunk.time. Their `count` u32 ids follow. A call that was open
 * then has only one of its two events. */
struct luge_switch_chunk {
	struct luge_chunk chunk;
	uint32_t state;
	uint32_t count;
};

enum luge_note_kind {
	LUGE_NOTE_WARNING = 1, /* for the user, such as a filter that matched nothing */
	LUGE_NOTE_STARTED = 2, /* the process has patched its sleds; no text */
	LUGE_NOTE_ENDED = 3,   /* the process stopped recording or called exit; no text */
	LUGE_NOTE_CLOCK = 4,   /* only its time counts; no text */
};

/* Followed by NUL-ended text. */
struct luge_note_chunk {
	struct luge_chunk chunk;
	uint32_t kind;
	uint32_t unless_known; /* if not 0, it is only for readers that skip this type of chunk */
};

_Static_assert(sizeof(struct luge_file_header) == 128, "layout of version 1");
_Static_assert(sizeof(struct luge_run_chunk) == 64, "layout of version 1");
_Static_assert(sizeof(struct luge_process_chunk) == 48, "layout of version 1");
_Static_assert(sizeof(struct luge_module_chunk) == 80, "layout of version 1");
_Static_assert(sizeof(struct luge_events_chunk) == 104, "layout of version 1");
_Static_assert(sizeof(struct luge_profile_chunk) == 128, "layout of version 1");
_Static_assert(sizeof(struct luge_profile_node) == 64, "layout of version 1");

#endif
