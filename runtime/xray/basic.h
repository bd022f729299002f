/* xray-basic: each thread fills a buffer with records, and appends it to the file. */
#ifndef LUGE_RUNTIME_XRAY_BASIC_H
#define LUGE_RUNTIME_XRAY_BASIC_H

#include "runtime/xray/event/filter.h"

union luge_basic_record {
	struct {
		uint16_t type; /* 0 */
		uint8_t cpu;
		uint8_t kind;
		uint32_t packed_id;
		uint64_t ticks;
		uint32_t tid;
		uint32_t pid;
	} function;
	struct {
		uint32_t type; /* 1 */
		uint32_t packed_id;
		uint32_t tid;
		uint32_t pid;
		uint64_t value;
	} argument;
	uint8_t bytes[32];
};

struct luge_basic_lane {
	struct luge_lane lane;
	union luge_basic_record *records; /* room for one more than the buffer's size */
	_Atomic uint32_t count;
	_Atomic uint32_t sent; /* by another thread, while this one was held up */
	struct luge_filter filter;
};

struct luge_basic {
	struct luge_lanes lanes;
	_Atomic uint32_t send_at; /* so many records */
};

extern struct luge_basic luge_basic __attribute__((visibility("hidden")));

/* On the event path. */
luge_bare_handler luge_basic_handle;
luge_lane_work luge_basic_work;
void luge_basic_keep_open_calls(struct luge_basic_lane *lane);

/* Work aside, for a struct luge_basic_lane: empties its buffer into the file. */
luge_aside_work luge_basic_send;

/* The calling thread is about to end. Must be quiet. */
void luge_basic_thread_ending(void);

/* Has the log written before a library that is new can call _exit or exec. Needs the engine. */
void luge_basic_hook_exits(void);

#endif
