#include "cli/detour/arm64/decode.h"

#include "patcher/encode/arm64/encoder.h"

enum { STACK_POINTER = 31, FRAME_POINTER = 29 };

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned bits)
{
	const int64_t field = word >> lowest & ((1U << bits) - 1);

	return field >> (bits - 1) ? field - (1LL << bits) : field;
}

static uint32_t words_away(uint32_t address, uint32_t word, unsigned lowest, unsigned bits)
{
	return operation_address(address + (uint64_t)(4 * signed_field(word, lowest, bits)));
}

/* In bytes for adr, and in pages for adrp. */
static int64_t adr_distance(uint32_t word)
{
	return signed_field(word, 5, 19) * 4 + (word >> 29 & 3);
}

/* br, blr and ret, with their forms that check a pointer's signature. */
static void read_register_branch(uint32_t word, struct operation *operation)
{
	static const uint8_t flows[8] = { FLOW_INDIRECT_JUMP, FLOW_CALL, FLOW_RETURN };

	operation->flow = flows[word >> 21 & 7];
	operation->subject = word >> 5 & 31;
	operation->origin = ORIGIN_REGISTER;
}

/* Returns false if it is no branch. */
static bool read_branch(uint32_t word, uint32_t address, struct operation *operation)
{
	const bool is_conditional = (word & 0xff000000) == 0x54000000 || /* b.cond */
				    (word & 0x7c000000) == 0x34000000;   /* cbz, tbz and kin */

	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		operation->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		operation->target = words_away(address, word, 0, 26);
	} else if (is_conditional) {
		operation->flow = FLOW_BRANCH;
		operation->target = words_away(address, word, 5, arm64_branch_bits(word));
	} else if ((word & 0xfe1f0000) == 0xd61f0000) {
		read_register_branch(word, operation);
	} else if ((word & 0x7e000000) == 0x74000000 || (word & 0xff000000) == 0x55000000) {
		operation->flow = FLOW_UNKNOWN; /* Armv9.5 and later put more branches here */
	} else {
		return false;
	}
	return true;
}

/* Only a load into a general register has one to build the address in. */
static void read_literal_load(uint32_t word, uint32_t address, struct operation *operation)
{
	const unsigned width = word >> 30;
	const bool is_vector = word >> 26 & 1;

	operation->target = words_away(address, word, 5, 19);
	operation->is_relative = true;
	operation->data_size = is_vector ? 1U << width % 3 : 1 + (width == 1);
	operation->is_pinned = is_vector || width == 3 || operation->subject == 31;
}

static void read_data_processing(uint32_t word, uint32_t address, struct operation *operation)
{
	const int64_t distance = adr_distance(word);

	operation->subject = word & 31;
	if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
		operation->is_relative = true;
		operation->is_pinned = operation->subject == 31;
		operation->target = operation_address(
			arm64_is_adrp(word) ? (address & ~0xfffU) + (uint64_t)(distance * 4096)
					    : address + (uint64_t)distance);
	} else if ((word & 0x3b000000) == 0x18000000) {
		read_literal_load(word, address, operation);
	} else if ((word & 0xff000000) == 0x8b000000) { /* add of two registers */
		operation->origin = ORIGIN_SUM;
	} else if ((word & 0xffc00000) == 0xf9400000) { /* ldr from a base and an offset */
		operation->origin =
			(word >> 5 & 31) == STACK_POINTER ? ORIGIN_STACK : ORIGIN_MEMORY;
	} else if ((word & 0xfffffc1f) == 0x9100001f) { /* mov sp, Xn */
		operation->subject = word >> 5 & 31;
		operation->replaces_stack = operation->subject != FRAME_POINTER;
	} else if ((word & 0xffffffe0) == 0x910003e0) { /* mov Xd, sp */
		operation->origin = ORIGIN_STACK_POINTER;
	}
}

struct operation arm64_decode(const uint8_t *bytes, uint32_t address)
{
	const uint32_t word = luge_arm64_word(bytes, 0);
	struct operation operation = { .size = 4, .subject = NO_REGISTER, .flow = FLOW_NEXT };

	if (word == LUGE_ARM64_NOP) {
		operation.flow = FLOW_NOP;
		operation.is_filler = true;
	} else if ((word & 0xffffff3f) == 0xd503241f || (word & 0xffffffbf) == 0xd503233f) {
		operation.is_landing = operation.is_pinned = true; /* bti; paciasp, pacibsp */
	} else if (word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000) { /* udf, brk */
		operation.flow = FLOW_TRAP;
		operation.is_filler = !word;
	} else if (word >> 24 == 0xd4) { /* svc and its kin, and lld's filler */
		operation.is_pinned = true;
		operation.is_filler = word == 0xd4d4d4d4;
	} else if (!read_branch(word, address, &operation)) {
		read_data_processing(word, address, &operation);
	}

	/* That page's address looks like none, but a small file can name it. */
	const bool is_first_page =
		arm64_is_adrp(word) && adr_distance(word) == -(int64_t)(address >> 12);

	operation.is_pinned |= operation.flow == FLOW_CALL || operation.flow == FLOW_TRAP ||
			       operation.flow == FLOW_UNKNOWN ||
			       (operation.is_relative && !operation.target && !is_first_page);
	return operation;
}

uint32_t arm64_address_named(const uint8_t *bytes, const struct operation *operation,
			     uint32_t pages[ARM64_REGISTERS])
{
	const uint32_t word = luge_arm64_word(bytes, 0);
	const bool is_add = (word & 0xffc00000) == 0x91000000; /* of 12 bits, not shifted */
	const uint32_t page = is_add ? pages[word >> 5 & 31] : 0;

	if (operation->subject < ARM64_REGISTERS)
		pages[operation->subject] = arm64_is_adrp(word) ? operation->target : 0;
	if (page)
		return page + (word >> 10 & 0xfff);
	return arm64_is_adrp(word) ? 0 : operation->target;
}
