/* What the trampolines share with C. Assembly includes this too. */
#ifndef LUGE_RUNTIME_PORT_HOT_H
#define LUGE_RUNTIME_PORT_HOT_H

/* Offsets in struct luge_local and struct luge_hot. */
#define LOCAL_CURSOR 0
#define LOCAL_FAST_EPOCH 8
#define HOT_GENERATION 0
#define HOT_CHECK_MASK 4
#define HOT_LOOK_AHEAD 8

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
	struct luge_thread *thread;
	/* How deep the thread is in the runtime's guard. Its events are dropped while this is not
	 * 0. */
	volatile uint16_t inside;
	volatile bool vforking; /* a child of vfork may be the one that is running */
};

/* Alone on its page, so that the kernel can wipe it in the child of any kind of fork. */
struct luge_hot {
	/* Changing it sends every thread's next event down the slow path. Never 0 until wiped. */
	_Atomic uint32_t generation;
	_Atomic uint32_t check_mask; /* luge_exit_check_mask() for the ids in use */
	/* On x86_64 entries prefetch this far ahead. In a ring too large for the cache that is the
	 * next block, which is then quick to blank. */
	_Atomic uint32_t look_ahead;
	char rest_of_page[LUGE_LARGEST_PAGE - 12];
};

extern struct luge_hot luge_hot __attribute__((visibility("hidden")));

/* Sends every thread's next event down the slow path. */
void luge_new_generation(void);

_Static_assert(offsetof(struct luge_local, fast_epoch) == LOCAL_FAST_EPOCH, "as in the assembly");
_Static_assert(offsetof(struct luge_hot, check_mask) == HOT_CHECK_MASK, "as in the assembly");
_Static_assert(offsetof(struct luge_hot, look_ahead) == HOT_LOOK_AHEAD, "as in the assembly");
_Static_assert(POSITION_HASH == LUGE_POSITION_HASH, "as in the format");

#endif
#endif
