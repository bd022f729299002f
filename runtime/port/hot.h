/* What the trampolines share with C. Assembly includes this too. */
#ifndef LUGE_RUNTIME_PORT_HOT_H
#define LUGE_RUNTIME_PORT_HOT_H

/* Offsets in struct luge_local and struct luge_hot. */
#define LOCAL_CURSOR 0
#define LOCAL_FAST_EPOCH 8
#define LOCAL_TICK 16
#define LOCAL_DEADLINE 24
#define HOT_GENERATION 0
#define HOT_CHECK_MASK 4
#define HOT_LOOK_AHEAD 8
#define HOT_TICK 12

/* LUGE_TIME_COARSE, spelt for the assembler. */
#define TIME_COARSE 1

/* A cursor has the address of the thread's next record in its high 48 bits. Its low 16 hold
 * CURSOR_ROOM plus the words that are left, so that bit is set exactly while a record fits. Adding
 * CURSOR_STEP moves both parts. That one addition, which no signal can split, reserves a record and
 * tells whether there was room for it. */
#define CURSOR_ROOM 0x8000
#define CURSOR_STEP(words) (((words) << 18) - (words))

/* No block lies in the first page. */
#define LUGE_LOWEST_CURSOR (4096 << 16)

/* LUGE_POSITION_HASH, spelt for the assembler. */
#define POSITION_HASH 0x1e3779b1

#ifndef __ASSEMBLER__

#include "common/format.h"
#include "page_port.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

/* A thread's own state. All zero sends it down the slow path. It stands at a fixed distance from
 * the thread pointer. Only its thread and that thread's signal handlers touch it. */
struct luge_local {
	_Atomic uint64_t cursor;
	/* An event may be appended while the high half of its time, xor the generation, equals the
	 * epoch. The trampolines read the copy, which is 0 while every event must go through C. */
	_Atomic uint32_t fast_epoch;
	_Atomic uint32_t epoch;
	/* A coarse event needs no clock while this equals the tick in luge_hot. */
	_Atomic uint32_t tick;
	/* An event may go straight to `profile`, if there is one, while this equals the generation.
	 */
	_Atomic uint32_t profile_generation;
	/* An exact event after this time goes through C, which looks whether the thread has waited.
	 * It lies in the epoch, or is LUGE_NO_DEADLINE, so comparing the low halves is enough. */
	_Atomic uint64_t deadline;
	struct luge_profile *_Atomic profile;
	struct luge_thread *thread;
	/* How deep the thread is in the runtime's guard. Its events are dropped while this is not
	 * 0. */
	volatile uint16_t inside;
	volatile bool vforking;             /* a child of vfork may be the one that is running */
	volatile uint32_t handler_position; /* see base/running_handler.h */
};

/* Alone on its page, so that the kernel can wipe it in the child of any kind of fork. */
struct luge_hot {
	/* Changing it sends every thread's next event down the slow path. Never 0 until wiped. */
	_Atomic uint32_t generation;
	_Atomic uint32_t check_mask; /* luge_exit_check_mask() for the ids in use */
	/* On x86_64 entries prefetch this far ahead. In a ring too large for the cache that is the
	 * next block, which is then quick to blank. */
	_Atomic uint32_t look_ahead;
	/* Changing it sends every thread's next coarse event down the slow path. Odd until wiped.
	 */
	_Atomic uint32_t tick;
	char rest_of_page[LUGE_LARGEST_PAGE - 16];
};

/* For a thread's copy: it equals no tick, not even a wiped one. */
enum { LUGE_NO_TICK = 2 };

#define LUGE_NO_DEADLINE ((uint64_t)INT64_MAX)

extern struct luge_hot luge_hot __attribute__((visibility("hidden")));

/* Sends every thread's next event down the slow path. */
void luge_new_generation(void);

/* Returns the tick before. */
uint32_t luge_new_tick(void);

_Static_assert(offsetof(struct luge_local, tick) == LOCAL_TICK, "as in the assembly");
_Static_assert(offsetof(struct luge_local, deadline) == LOCAL_DEADLINE, "as in the assembly");
_Static_assert(offsetof(struct luge_hot, tick) == HOT_TICK, "as in the assembly");
_Static_assert(TIME_COARSE == LUGE_TIME_COARSE, "as in the format");
_Static_assert(offsetof(struct luge_local, fast_epoch) == LOCAL_FAST_EPOCH, "as in the assembly");
_Static_assert(offsetof(struct luge_hot, check_mask) == HOT_CHECK_MASK, "as in the assembly");
_Static_assert(offsetof(struct luge_hot, look_ahead) == HOT_LOOK_AHEAD, "as in the assembly");
_Static_assert(POSITION_HASH == LUGE_POSITION_HASH, "as in the format");

#endif
#endif
