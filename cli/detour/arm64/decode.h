/* arm64 has few instructions that depend on their address, and each is told by a mask. Any word
 * that is none of them can be moved as it is, so this also serves for instructions that are newer.
 */
#ifndef LUGE_CLI_DETOUR_ARM64_DECODE_H
#define LUGE_CLI_DETOUR_ARM64_DECODE_H

#include "cli/inspect/operation.h"

enum { ARM64_REGISTERS = 32 };

struct operation arm64_decode(const uint8_t *bytes, uint32_t address);

/* An address takes two instructions, adrp and add. Fed each instruction in turn, this returns the
 * address that one completes, or else its target. `pages` starts as zeros. */
uint32_t arm64_address_named(const uint8_t *bytes, const struct operation *operation,
			     uint32_t pages[ARM64_REGISTERS]);

/* The field in which a conditional branch holds its distance in words: its width, from bit 5. */
static inline unsigned arm64_branch_bits(uint32_t word)
{
	return (word & 0x7e000000) == 0x36000000 ? 14 : 19; /* tbz and tbnz, or the others */
}

static inline bool arm64_is_adrp(uint32_t word)
{
	return (word & 0x9f000000) == 0x90000000;
}

#endif
