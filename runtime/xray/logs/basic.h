/* xray-basic: each thread fills a buffer with records, and appends it to the file. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_BASIC_H
#define LUGE_RUNTIME_XRAY_LOGS_BASIC_H

#include "common/llvm_log.h"
#include "runtime/xray/logs/filter.h"

extern const struct luge_xray_mode luge_xray_basic;

/* The calling thread is about to end. Must be guarded. */
void luge_basic_thread_ending(void);

/* Has the log written before a library that is new can call _exit or exec. Needs the lock. */
void luge_basic_hook_exits(void);

/* The rest is shared by this unit's two files. */

struct luge_basic_log {
	struct luge_thread_log common;
	union luge_basic_record *records; /* room for one more than the buffer's size */
	_Atomic uint32_t count;
	_Atomic uint32_t sent; /* by another thread, while this one was held up */
	struct luge_filter filter;
};

struct luge_basic {
	struct luge_log_group group;
	_Atomic uint32_t send_at; /* so many records */
};

extern struct luge_basic luge_basic __attribute__((visibility("hidden")));

/* Sled code. */
luge_builtin_handler luge_basic_handle;
luge_thread_log_work luge_basic_work;
void luge_basic_keep_open_calls(struct luge_basic_log *log);

/* Takes a struct luge_basic_log. Empties its buffer into the file. */
luge_side_work luge_basic_send;

#endif
