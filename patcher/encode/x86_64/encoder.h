/* x86_64 sleds. Pure: `code` is where the bytes are, and `pc` where they will run.
 *
 *             as compiled         patched
 *   entry     eb 09  nop9         e8 rel32   eb 04   tag32      call; jump over the tag
 *   tail      eb 09  nop9         e8 rel32   eb 04   tag32
 *   exit      c3 2e  rest of nop  e8 rel32   c3 cc   tag32      call; the function's own ret
 *   custom    eb 0f  a call       66 90      the same call      the jump becomes a nop
 *   typed     eb 14  a call       66 90      the same call
 *
 * The first two bytes, the head, are aligned and change in one store. The other nine, the body,
 * are written once, while the head still skips them, and then stay for good: a thread may be
 * inside a trampoline, about to return to them. No register is used, and the stack pointer is the
 * function's own at each instruction, so its unwind information stays true. */
#ifndef LUGE_PATCHER_ENCODE_X86_64_ENCODER_H
#define LUGE_PATCHER_ENCODE_X86_64_ENCODER_H

#include "patcher/encode/route.h"
#include "patcher/encode/x86_64/layout.h"
#include "patcher/sled.h"

#include <stdbool.h>
#include <string.h>

enum {
	LUGE_X86_64_SLED_SIZE = 11,
	LUGE_X86_64_FAR_JUMP_SIZE = 16,
	LUGE_X86_64_ISLAND_SIZE =
		LUGE_X86_64_TRAMPOLINES_SIZE + 2 * LUGE_ROUTES * LUGE_X86_64_FAR_JUMP_SIZE,
};

/* How far above the fast trampoline it stands: see layout.h. */
static inline uint8_t luge_x86_64_place(enum luge_route route)
{
	static const uint8_t places[LUGE_ROUTES] = {
		[LUGE_ROUTE_GENERAL] = LUGE_X86_64_GENERAL_AT,
		[LUGE_ROUTE_COARSE] = LUGE_X86_64_COARSE_AT,
		[LUGE_ROUTE_TREE] = LUGE_X86_64_TREE_AT,
		[LUGE_ROUTE_COARSE_TREE] = LUGE_X86_64_COARSE_TREE_AT,
	};

	return places[route];
}

/* Of trampolines that are laid out so from `start`. */
static inline struct luge_targets luge_x86_64_targets(uint64_t start)
{
	struct luge_targets targets = { 0 };

	for (enum luge_route route = LUGE_ROUTE_FAST; route < LUGE_ROUTES; route++) {
		targets.entry[route] = start + LUGE_X86_64_ENTRY_AT + luge_x86_64_place(route);
		targets.exit[route] = start + LUGE_X86_64_EXIT_AT + luge_x86_64_place(route);
	}
	return targets;
}

static inline bool luge_x86_64_reaches(uint64_t pc, uint64_t target)
{
	const int64_t distance = (int64_t)(target - (pc + 5));

	return distance >= INT32_MIN && distance <= INT32_MAX;
}

static inline uint16_t luge_x86_64_compiled_head(enum luge_sled_kind kind)
{
	switch (kind) {
	case LUGE_SLED_EXIT:
		return 0x2ec3;
	case LUGE_SLED_CUSTOM_EVENT:
		return 0x0feb;
	case LUGE_SLED_TYPED_EVENT:
		return 0x14eb;
	default:
		return 0x09eb;
	}
}

/* Whether the sled is as a compiler leaves it. Which nops fill it depends on the CPU tuned for. */
static inline bool luge_x86_64_is_pristine(const uint8_t *code, uint64_t pc,
					   enum luge_sled_kind kind)
{
	static const bool in_a_nop[256] = { [0x00] = 1, [0x02] = 1, [0x08] = 1, [0x0f] = 1,
					    [0x1f] = 1, [0x2e] = 1, [0x40] = 1, [0x44] = 1,
					    [0x66] = 1, [0x80] = 1, [0x84] = 1, [0x90] = 1 };
	const uint16_t head = luge_x86_64_compiled_head(kind);
	const bool is_exit = kind == LUGE_SLED_EXIT;

	if (pc % 2 || code[0] != (head & 0xff) || (!is_exit && code[1] != head >> 8))
		return false;
	if (kind >= LUGE_SLED_CUSTOM_EVENT || !memcmp(code + 2, "\x66\x0f\x1f\x84\0\0\x02\0\0", 9))
		return true;
	for (int i = 2; i < LUGE_X86_64_SLED_SIZE; i++)
		if (!in_a_nop[code[i]])
			return false;
	return true;
}

/* Whether a debugger has put int3 in the head. It will put back the one byte that it found. */
static inline bool luge_x86_64_has_breakpoint(const uint8_t *code)
{
	return code[0] == 0xcc;
}

/* The condition code of the jump that follows a tail sled, or -1 if that jump is always taken. */
static inline int luge_x86_64_tail_condition(const uint8_t *after_sled)
{
	if ((after_sled[0] & 0xf0) == 0x70)
		return after_sled[0] & 0x0f;
	return after_sled[0] == 0x0f && (after_sled[1] & 0xf0) == 0x80 ? after_sled[1] & 0x0f : -1;
}

/* Whether a function, from `start` to its last sled at `end`, goes on after this tail sled with
 * data below the stack pointer, which a call would overwrite. It looks for any bytes that read as
 * such an operand, so it may say so of a function that has none. */
static inline bool luge_x86_64_tail_is_unsafe(const uint8_t *sled, const uint8_t *start,
					      const uint8_t *end)
{
	if (luge_x86_64_tail_condition(sled + LUGE_X86_64_SLED_SIZE) < 0)
		return false;
	for (const uint8_t *at = start; at < end; at++) {
		/* ModRM, an index byte whose base is rsp, then an 8- or 32-bit displacement. */
		const bool is_short = (at[0] & 0xc7) == 0x44 && at[2] >= 0x80;
		const bool is_long = (at[0] & 0xc7) == 0x84 && !memcmp(at + 3, "\xff\xff\xff", 3);

		if ((is_short || is_long) && (at[1] & 7) == 4)
			return true;
	}
	return false;
}

static inline uint32_t luge_x86_64_distance(uint64_t pc, enum luge_sled_kind kind,
					    const struct luge_targets *targets)
{
	const bool leaves = kind == LUGE_SLED_EXIT || kind == LUGE_SLED_TAIL;

	return (uint32_t)((leaves ? targets->exit : targets->entry)[LUGE_ROUTE_FAST] - (pc + 5));
}

static inline void luge_x86_64_write_body(uint8_t *code, uint64_t pc, enum luge_sled_kind kind,
					  const struct luge_targets *targets, uint32_t tag)
{
	const uint32_t distance = luge_x86_64_distance(pc, kind, targets);
	const uint64_t after_call = kind == LUGE_SLED_EXIT ? 0xccc3 : 0x04eb;

	if (kind == LUGE_SLED_TAIL && luge_x86_64_tail_condition(code + LUGE_X86_64_SLED_SIZE) >= 0)
		tag |= LUGE_TAG_CONDITIONAL;

	/* The call's last three bytes and the two after it; the tag replaces the rest. */
	const uint64_t middle = distance >> 8 | after_call << 24;

	memcpy(code + 2, &middle, 8);
	memcpy(code + 7, &tag, 4);
}

/* The body must have been written, or else the sled is a tail, and stays off. */
static inline void luge_x86_64_set_route(uint8_t *code, uint64_t pc, enum luge_sled_kind kind,
					 const struct luge_targets *targets, enum luge_route route)
{
	uint16_t *place = (uint16_t *)code;
	uint16_t head = luge_x86_64_compiled_head(kind);

	if (kind == LUGE_SLED_TAIL && code[5] != 0xeb)
		return;
	if (route != LUGE_ROUTE_OFF && kind >= LUGE_SLED_CUSTOM_EVENT) {
		head = 0x9066;
	} else if (route != LUGE_ROUTE_OFF) {
		const bool has_traits = code[10] & LUGE_TAG_TRAITS >> 24;
		const uint8_t low =
			(uint8_t)(luge_x86_64_distance(pc, kind, targets) +
				  luge_x86_64_place(has_traits ? LUGE_ROUTE_GENERAL : route));

		head = (uint16_t)(0xe8 | low << 8);
	}
	/* Relaxed: luge_code_publish() has already shown the body to every core. */
	__atomic_store_n(place, head, __ATOMIC_RELAXED);
}

/* Leads from each place of a route, at `at` in the island, through a jump at `far_at`, to
 * `target`. */
static inline void luge_x86_64_write_way(uint8_t *island, size_t at, size_t far_at,
					 enum luge_route route, uint64_t target)
{
	/* notrack jmp *1(%rip); int3; the address */
	static const uint8_t far_jump[] = { 0x3e, 0xff, 0x25, 1, 0, 0, 0, 0xcc };

	memcpy(island + far_at, far_jump, sizeof far_jump);
	memcpy(island + far_at + sizeof far_jump, &target, sizeof target);
	for (size_t i = 0; i < (route == LUGE_ROUTE_FAST ? 1U : 2U); i++, at -= 256) {
		const uint32_t distance = (uint32_t)(far_at - (at + 5));

		island[at] = 0xe9; /* jmp rel32 */
		memcpy(island + at + 1, &distance, sizeof distance);
	}
}

/* Writes jumps to `far`, laid out as the trampolines are, and returns them as targets. */
static inline struct luge_targets luge_x86_64_write_island(uint8_t *code, uint64_t pc,
							   const struct luge_targets *far)
{
	const struct luge_targets near = luge_x86_64_targets(pc);
	size_t far_at = LUGE_X86_64_TRAMPOLINES_SIZE;

	memset(code, 0xcc, LUGE_X86_64_ISLAND_SIZE);
	for (enum luge_route route = LUGE_ROUTE_FAST; route < LUGE_ROUTES; route++) {
		luge_x86_64_write_way(code, near.entry[route] - pc, far_at, route,
				      far->entry[route]);
		far_at += LUGE_X86_64_FAR_JUMP_SIZE;
		luge_x86_64_write_way(code, near.exit[route] - pc, far_at, route, far->exit[route]);
		far_at += LUGE_X86_64_FAR_JUMP_SIZE;
	}
	return near;
}

#endif
