/* What an instruction does, as far as it matters for moving it or for finding where code leads. */
#ifndef LUGE_CLI_INSPECT_OPERATION_H
#define LUGE_CLI_INSPECT_OPERATION_H

#include <stdbool.h>
#include <stdint.h>

enum flow {
	FLOW_UNKNOWN, /* it could not be decoded */
	FLOW_NEXT,
	FLOW_NOP,
	FLOW_CALL,
	FLOW_BRANCH, /* conditional */
	/* None of the rest goes on to the next instruction. */
	FLOW_JUMP,
	FLOW_INDIRECT_JUMP,
	FLOW_RETURN,
	FLOW_TRAP,
};

/* Where the value comes from that it puts in a register, or that it jumps to. */
enum origin {
	ORIGIN_UNKNOWN,
	ORIGIN_REGISTER,
	ORIGIN_STACK_POINTER,
	ORIGIN_SUM,
	ORIGIN_MEMORY, /* other than the next three */
	ORIGIN_STACK,
	ORIGIN_VARIABLE, /* at `target` */
	ORIGIN_TABLE,    /* at `target`, with an index */
};

enum { NO_REGISTER = 0xff };

/* Addresses are as linked, and 0 stands for none, or for one that does not fit. */
struct operation {
	uint32_t target;    /* of a direct branch or call, or the data that it names */
	uint32_t immediate; /* which may be an address too */
	uint8_t size;
	uint8_t distance_at; /* x86_64: where it holds the 32-bit distance to `target`, or 0 */
	uint8_t subject;     /* the register that it writes, or jumps through */
	uint8_t flow : 4;
	uint8_t origin : 3;
	bool is_relative : 1;    /* it names data by the distance from itself */
	bool is_pinned : 1;      /* it cannot run at another address */
	bool is_landing : 1;     /* an indirect branch may have to arrive at it */
	bool is_filler : 1;      /* linkers and assemblers pad with it */
	bool uses_red_zone : 1;  /* it names memory below the stack pointer */
	bool replaces_stack : 1; /* by `subject`, if that is a register; not by the frame pointer */
	uint8_t data_size : 3;   /* arm64: how many words at `target` it loads */
};

static inline bool operation_goes_on(const struct operation *operation)
{
	return operation->flow < FLOW_JUMP;
}

static inline bool operation_is_direct_branch(const struct operation *operation)
{
	return operation->flow == FLOW_JUMP || operation->flow == FLOW_BRANCH;
}

/* `address` as it is kept above. */
static inline uint32_t operation_address(uint64_t address)
{
	return address <= INT32_MAX ? (uint32_t)address : 0;
}

#endif
