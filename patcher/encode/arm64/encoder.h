/* arm64 sleds. Pure: `code` is where the words are, and `pc` where they will run.
 *
 *   word   as compiled   patched
 *   0      b +32         nop
 *   1      nop           stp x16, x30, [sp, #-16]!     x16 is lent to an island
 *   2      nop           bl trampoline
 *   3      nop           ldp x16, x30, [sp], #16
 *   4      nop           b +16                         to the function's body, ret or tail branch
 *   5      nop           the tag
 *   6, 7   nop           nop
 *
 * An event sled is a branch over a ready-made call, and the branch becomes a nop.
 *
 * Words 1 to 5 are written once, while word 0 still skips them, and then stay for good. Only word
 * 0 and the bl change afterwards, among b, bl and nop: instructions that the architecture lets one
 * core rewrite while another runs them. */
#ifndef LUGE_PATCHER_ENCODE_ARM64_ENCODER_H
#define LUGE_PATCHER_ENCODE_ARM64_ENCODER_H

#include "patcher/encode/route.h"
#include "patcher/sled.h"

#include <stdbool.h>
#include <string.h>

enum {
	LUGE_ARM64_SLED_SIZE = 32,
	LUGE_ARM64_FAR_JUMP_SIZE = 16,
	LUGE_ARM64_ISLAND_SIZE = 2 * LUGE_ROUTES * LUGE_ARM64_FAR_JUMP_SIZE,
};

#define LUGE_ARM64_NOP 0xd503201fU
#define LUGE_ARM64_B 0x14000000U
#define LUGE_ARM64_BL 0x94000000U

static inline uint32_t luge_arm64_word(const uint8_t *code, size_t index)
{
	uint32_t word;

	memcpy(&word, code + 4 * index, sizeof word);
	return word;
}

static inline bool luge_arm64_reaches(uint64_t pc, uint64_t target)
{
	const int64_t distance = (int64_t)(target - (pc + 8));

	return distance >= -(1 << 27) && distance < 1 << 27;
}

static inline uint32_t luge_arm64_compiled_head(enum luge_sled_kind kind)
{
	if (kind < LUGE_SLED_CUSTOM_EVENT)
		return LUGE_ARM64_B | 8;
	return LUGE_ARM64_B | (kind == LUGE_SLED_CUSTOM_EVENT ? 6 : 9);
}

static inline bool luge_arm64_is_pristine(const uint8_t *code, uint64_t pc,
					  enum luge_sled_kind kind)
{
	if (pc % 4 || luge_arm64_word(code, 0) != luge_arm64_compiled_head(kind))
		return false;
	for (size_t i = 1; kind < LUGE_SLED_CUSTOM_EVENT && i < 8; i++)
		if (luge_arm64_word(code, i) != LUGE_ARM64_NOP)
			return false;
	return true;
}

/* Whether a debugger has put brk, with any operand, in one of the two words that a route sets. */
static inline bool luge_arm64_has_breakpoint(const uint8_t *code)
{
	const uint32_t brk = 0xd4200000;
	const uint32_t opcode = 0xffe0001f;

	return (luge_arm64_word(code, 0) & opcode) == brk ||
	       (luge_arm64_word(code, 2) & opcode) == brk;
}

static inline uint32_t luge_arm64_call(uint64_t pc, uint64_t target)
{
	return LUGE_ARM64_BL | ((uint32_t)((target - (pc + 8)) >> 2) & 0x03ffffff);
}

static inline void luge_arm64_write_body(uint8_t *code, uint64_t pc, enum luge_sled_kind kind,
					 const struct luge_targets *targets, uint32_t tag)
{
	const uint32_t body[] = { 0xa9bf7bf0, luge_arm64_call(pc, luge_general_target(targets)),
				  0xa8c17bf0, LUGE_ARM64_B | 4, tag };

	(void)kind;
	memcpy(code + 4, body, sizeof body);
}

/* The body must have been written. The stores are relaxed, and may be seen in either order: every
 * trampoline is right for every sled, so a stale bl costs only the event. */
static inline void luge_arm64_set_route(uint8_t *code, uint64_t pc, enum luge_sled_kind kind,
					const struct luge_targets *targets, enum luge_route route)
{
	uint32_t *words = (uint32_t *)code;

	if (route != LUGE_ROUTE_OFF && kind < LUGE_SLED_CUSTOM_EVENT) {
		const uint64_t *by_route = kind == LUGE_SLED_ENTRY ? targets->entry : targets->exit;
		const uint64_t target =
			by_route[words[5] & LUGE_TAG_TRAITS ? LUGE_ROUTE_GENERAL : route];

		__atomic_store_n(&words[2], luge_arm64_call(pc, target), __ATOMIC_RELAXED);
	}
	__atomic_store_n(&words[0],
			 route == LUGE_ROUTE_OFF ? luge_arm64_compiled_head(kind) : LUGE_ARM64_NOP,
			 __ATOMIC_RELAXED);
}

/* Writes jumps to `far` and returns them as targets. */
static inline struct luge_targets luge_arm64_write_island(uint8_t *code, uint64_t pc,
							  const struct luge_targets *far)
{
	/* ldr x16, +8; br x16; the address */
	static const uint32_t jump[] = { 0x58000050, 0xd61f0200 };
	struct luge_targets near = { 0 };
	size_t at = 0;

	for (enum luge_route route = LUGE_ROUTE_FAST; route < LUGE_ROUTES; route++) {
		for (int leaves = 0; leaves < 2; leaves++, at += LUGE_ARM64_FAR_JUMP_SIZE) {
			memcpy(code + at, jump, sizeof jump);
			memcpy(code + at + sizeof jump, &(leaves ? far->exit : far->entry)[route],
			       sizeof(uint64_t));
			(leaves ? near.exit : near.entry)[route] = pc + at;
		}
	}
	return near;
}

#endif
