/* The log files of LLVM XRay's three modes, which the runtime writes, the reader converts and
 * `luge export` makes. Integers are little-endian. */
#ifndef LUGE_COMMON_LLVM_LOG_H
#define LUGE_COMMON_LLVM_LOG_H

#include <stdint.h>

/* A packed id has the function's number, from 1, in these low bits, and its object's above them. */
enum { LUGE_LLVM_FUNCTION_BITS = 24, LUGE_LLVM_OBJECTS = 256 };

static inline uint32_t luge_llvm_pack_id(uint32_t object, uint32_t function)
{
	return object << LUGE_LLVM_FUNCTION_BITS | function;
}

static inline uint32_t luge_llvm_object_of(uint32_t packed_id)
{
	return packed_id >> LUGE_LLVM_FUNCTION_BITS;
}

static inline uint32_t luge_llvm_function_of(uint32_t packed_id)
{
	return packed_id & ((1U << LUGE_LLVM_FUNCTION_BITS) - 1);
}

/* Of a function's record. */
enum luge_llvm_kind {
	LUGE_LLVM_ENTRY,
	LUGE_LLVM_EXIT,
	LUGE_LLVM_TAIL,
	LUGE_LLVM_ENTRY_ARGUMENT, /* the next record holds the argument */
};

enum luge_llvm_log_type { LUGE_LLVM_BASIC, LUGE_LLVM_FDR };

enum {
	LUGE_LLVM_BASIC_VERSION = 3,
	LUGE_LLVM_FDR_VERSION = 5,
	LUGE_LLVM_STEADY_COUNTER = 3, /* two flags: its rate is constant, and it never stops */
};

/* Opens a log of xray-basic or xray-fdr. */
struct luge_llvm_header {
	uint16_t version;
	uint16_t type; /* enum luge_llvm_log_type */
	uint32_t flags;
	uint64_t ticks_per_second;
	uint64_t buffer_size; /* of xray-fdr */
	uint64_t unused;
};

static inline struct luge_llvm_header luge_llvm_header(enum luge_llvm_log_type type,
						       uint64_t ticks_per_second)
{
	return (struct luge_llvm_header){
		.version = type == LUGE_LLVM_FDR ? LUGE_LLVM_FDR_VERSION : LUGE_LLVM_BASIC_VERSION,
		.type = (uint16_t)type,
		.flags = LUGE_LLVM_STEADY_COUNTER,
		.ticks_per_second = ticks_per_second,
	};
}

/* xray-basic: records of one size, each of which names its thread. */

enum luge_basic_type { LUGE_BASIC_FUNCTION, LUGE_BASIC_ARGUMENT };

union luge_basic_record {
	struct {
		uint16_t type; /* LUGE_BASIC_FUNCTION */
		uint8_t cpu;
		uint8_t kind; /* enum luge_llvm_kind */
		uint32_t packed_id;
		uint64_t ticks;
		uint32_t tid;
		uint32_t pid;
		uint64_t unused;
	} function;
	struct {
		uint16_t type; /* LUGE_BASIC_ARGUMENT */
		uint16_t padding;
		uint32_t packed_id;
		uint32_t tid;
		uint32_t pid;
		uint64_t value;
		uint64_t unused;
	} argument;
};

/* xray-fdr: buffers, each of one thread, that hold function records and metadata records. The
 * first byte of a metadata record is odd. An event's bytes follow its record unpadded, so no record
 * need be aligned. */

struct __attribute__((packed, may_alias)) luge_fdr_function {
	uint32_t head;  /* packed id << 4 | enum luge_llvm_kind << 1 */
	uint32_t delta; /* ticks since the last record that had a time */
};

static inline uint32_t luge_fdr_function_head(uint32_t packed_id, uint32_t kind)
{
	return packed_id << 4 | kind << 1;
}

static inline uint32_t luge_fdr_id_of(uint32_t head)
{
	return head >> 4;
}

static inline uint32_t luge_fdr_kind_of(uint32_t head)
{
	return head >> 1 & 7;
}

/* A buffer opens with EXTENTS, NEW_BUFFER, WALL_TIME, PID and CPU, in that order. */
enum luge_fdr_type {
	LUGE_FDR_NEW_BUFFER = 0x01,
	LUGE_FDR_CPU = 0x05,
	LUGE_FDR_TIME_WRAP = 0x07, /* where a delta would not fit */
	LUGE_FDR_WALL_TIME = 0x09,
	LUGE_FDR_CUSTOM_EVENT = 0x0b,
	LUGE_FDR_ARGUMENT = 0x0d,
	LUGE_FDR_EXTENTS = 0x0f,
	LUGE_FDR_TYPED_EVENT = 0x11,
	LUGE_FDR_PID = 0x13,
};

struct __attribute__((packed, may_alias)) luge_fdr_metadata {
	uint8_t type; /* enum luge_fdr_type, which selects the member below */
	union __attribute__((packed)) {
		uint8_t bytes[15];
		uint64_t extent; /* of the buffer after this record, in bytes */
		uint32_t tid;    /* NEW_BUFFER */
		uint32_t pid;
		uint64_t ticks; /* TIME_WRAP */
		uint64_t argument;
		struct __attribute__((packed)) {
			uint64_t seconds;
			uint32_t microseconds;
		} wall_time;
		struct __attribute__((packed)) {
			uint16_t number;
			uint64_t ticks;
		} cpu;
		struct __attribute__((packed)) {
			uint32_t size;
			int32_t delta;
			uint16_t type; /* of a typed one */
		} event;
	};
};

enum { LUGE_FDR_OPENING_SIZE = 5 * sizeof(struct luge_fdr_metadata) };

/* xray-profiling: a header, then a block for each thread. A block lists call paths, each as u32
 * packed ids from the innermost function outwards, a u32 0, and the path's totals. */

#define LUGE_LLVM_PROFILE_MAGIC UINT64_C(0x7872617970726f66)
#define LUGE_LLVM_PROFILE_VERSION UINT64_C(0x20180424)

struct luge_llvm_profile_header {
	uint64_t magic;
	uint64_t version;
	uint64_t unix_ns;
	uint64_t pid;
};

struct luge_llvm_profile_block {
	uint32_t size; /* with this header */
	uint32_t number;
	uint64_t tid;
};

struct luge_llvm_profile_totals {
	uint64_t calls;
	uint64_t ticks; /* the callees' included */
};

_Static_assert(sizeof(struct luge_llvm_header) == 32, "LLVM's layout");
_Static_assert(sizeof(union luge_basic_record) == 32, "LLVM's layout");
_Static_assert(sizeof(struct luge_fdr_function) == 8, "LLVM's layout");
_Static_assert(sizeof(struct luge_fdr_metadata) == 16, "LLVM's layout");
_Static_assert(sizeof(struct luge_llvm_profile_header) == 32, "LLVM's layout");

#endif
