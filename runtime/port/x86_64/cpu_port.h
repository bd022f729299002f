/* The inline part of cpu.h for x86_64. */
#ifndef LUGE_RUNTIME_PORT_X86_64_CPU_PORT_H
#define LUGE_RUNTIME_PORT_X86_64_CPU_PORT_H

#include "patcher/encode/x86_64/encoder.h"

/* The sled's return address and the four words that a fast trampoline pushes. */
#define LUGE_POSITION_BIAS 40

/* What an event of a call tree costs beyond a coarse append, in such appends. */
#define LUGE_TREE_EXTRA_COST 1.2

/* What a trampoline has on the stack, from the stack pointer up. */
struct luge_sled_frame {
	uint64_t flags; /* bits 8 to 15 as lahf gives them; bit 0 is the overflow flag */
	uint64_t rcx, rdx, rax;
	const uint8_t *return_address;
};

/* For preserve.S: the parts of the state that xsave is to keep, 0 without xsave; those that the OS
 * had turned on at the start; and whether xgetbv can say which are in use. */
extern uint32_t luge_saved_state;
extern uint32_t luge_enabled_state;
extern uint8_t luge_knows_state_in_use;
/* Whether AVX is on, and the CPU has no wider or further registers that could be turned on. */
extern uint8_t luge_ends_with_avx;

static inline uint64_t luge_cpu_counter(void)
{
	return __builtin_ia32_rdtsc();
}

enum { LUGE_ARGUMENT_REGISTERS = 6 };

/* On its way to C a trampoline pushes rsi, rdi, r8 and r9 below the frame. */
static inline uint64_t luge_cpu_argument(const struct luge_sled_frame *frame, unsigned n)
{
	static const int8_t words[LUGE_ARGUMENT_REGISTERS] = { -2, -1, 2, 1, -3, -4 };

	return *(const uint64_t *)((uintptr_t)frame + words[n] * sizeof(uint64_t));
}

/* Past the function's own return address. */
static inline uintptr_t luge_cpu_stack_arguments(const struct luge_sled_frame *frame)
{
	return (uintptr_t)frame + LUGE_POSITION_BIAS + sizeof(void *);
}

static inline uint64_t luge_cpu_result(const struct luge_sled_frame *frame, unsigned n)
{
	return n ? frame->rdx : frame->rax;
}

/* call rel32 is e8 and the distance from its end. */
static inline uintptr_t luge_cpu_call_target(uintptr_t return_address)
{
	const uint8_t *call = (const uint8_t *)return_address - 5;
	int32_t distance;

	__builtin_memcpy(&distance, call + 1, sizeof distance);
	return *call == 0xe8 ? return_address + (uintptr_t)(intptr_t)distance : 0;
}

static inline bool luge_cpu_tail_is_taken(const struct luge_sled_frame *frame)
{
	const int condition = luge_x86_64_tail_condition(frame->return_address + 6);
	const unsigned overflow = frame->flags & 1;
	const unsigned carry = frame->flags >> 8 & 1;
	const unsigned parity = frame->flags >> 10 & 1;
	const unsigned zero = frame->flags >> 14 & 1;
	const unsigned sign = frame->flags >> 15 & 1;
	const unsigned less = sign ^ overflow;
	/* Condition codes come in pairs, the odd one being the opposite of the even one. */
	const unsigned holds = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
			       parity << 5 | less << 6 | (less | zero) << 7;

	return condition < 0 || ((holds >> (condition >> 1)) ^ (unsigned)condition) & 1;
}

#endif
