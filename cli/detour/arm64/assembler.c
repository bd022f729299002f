#include "cli/detour/assembler.h"

#include "cli/detour/arm64/decode.h"
#include "patcher/encode/arm64/encoder.h"

enum { PAGE_BITS = 12 };

static uint32_t put_sled(struct assembly *assembly, enum luge_sled_kind kind)
{
	const uint32_t place =
		BUFFER_ADD(&assembly->buffer, uint32_t, luge_arm64_compiled_head(kind));

	while (assembly->buffer.size - place < LUGE_ARM64_SLED_SIZE)
		BUFFER_ADD(&assembly->buffer, uint32_t, LUGE_ARM64_NOP);
	return place;
}

/* As a signed field of so many bits. */
static uint32_t field(struct assembly *assembly, int64_t value, unsigned bits)
{
	assembly->is_out_of_reach |= value < -(1LL << (bits - 1)) || value >= 1LL << (bits - 1);
	return (uint32_t)value & ((1U << bits) - 1);
}

static void put_jump(struct assembly *assembly, uint64_t target)
{
	const uint32_t words = field(assembly, (int64_t)(target - assembly_here(assembly)) / 4, 26);

	BUFFER_ADD(&assembly->buffer, uint32_t, LUGE_ARM64_B | words);
}

/* The same test, to two words on; a jump over the next word; a jump to the target. */
static void put_branch(struct assembly *assembly, const uint8_t *bytes, const struct operation *op,
		       uint64_t target)
{
	const uint32_t word = luge_arm64_word(bytes, 0);
	const uint32_t distance_mask = ((1U << arm64_branch_bits(word)) - 1) << 5;

	(void)op;
	BUFFER_ADD(&assembly->buffer, uint32_t, (word & ~distance_mask) | 2U << 5,
		   LUGE_ARM64_B | 2);
	put_jump(assembly, target);
}

static void put_copy(struct assembly *assembly, const uint8_t *bytes, const struct operation *op,
		     uint64_t target)
{
	/* ldr Wt, ldr Xt and ldrsw Xt, each from [Xn] */
	static const uint32_t loads[] = { 0xb9400000, 0xf9400000, 0xb9800000 };
	const uint32_t word = luge_arm64_word(bytes, 0);
	const uint32_t own = op->subject | (uint32_t)op->subject << 5; /* as result and as base */

	if (!op->is_relative) {
		buffer_add(&assembly->buffer, bytes, op->size);
		return;
	}

	const uint32_t pages = field(
		assembly, (int64_t)((target >> PAGE_BITS) - (assembly_here(assembly) >> PAGE_BITS)),
		21);

	/* adrp, and then add Xt, Xt, #offset */
	BUFFER_ADD(&assembly->buffer, uint32_t,
		   0x90000000 | (pages & 3) << 29 | pages >> 2 << 5 | op->subject);
	if (!arm64_is_adrp(word))
		BUFFER_ADD(&assembly->buffer, uint32_t,
			   0x91000000 | (uint32_t)(target & ((1U << PAGE_BITS) - 1)) << 10 | own);
	if (op->data_size)
		BUFFER_ADD(&assembly->buffer, uint32_t, loads[(word >> 30) % 3] | own);
}

const struct assembler arm64_assembler = { put_sled, put_jump, put_branch, put_copy, false };
