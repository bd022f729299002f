/* The inline part of cpu.h for arm64. */
#ifndef LUGE_RUNTIME_PORT_ARM64_CPU_PORT_H
#define LUGE_RUNTIME_PORT_ARM64_CPU_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The two words that the sled pushes and the four that a fast trampoline does. */
#define LUGE_POSITION_BIAS 48

/* What an event of a call tree costs beyond a coarse append, in such appends. It is not measured,
 * and is above x86_64's since the trampoline has twice the registers to keep. */
#define LUGE_TREE_EXTRA_COST 1.7

struct luge_sled_frame;

/* For preserve.S: see vector_features.h. */
extern uint8_t luge_vector_features;

static inline uint64_t luge_cpu_counter(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

enum { LUGE_ARGUMENT_REGISTERS = 8 };

/* The frame begins with x0 to x3. On its way to C a trampoline takes 18 words below that, and has
 * x4 and the next ones there after a frame record. */
static inline uint64_t luge_cpu_argument(const struct luge_sled_frame *frame, unsigned n)
{
	const intptr_t word = n < 4 ? (intptr_t)n : (intptr_t)n - 4 + 2 - 18;

	return *(const uint64_t *)((uintptr_t)frame + word * sizeof(uint64_t));
}

static inline uintptr_t luge_cpu_stack_arguments(const struct luge_sled_frame *frame)
{
	return (uintptr_t)frame + LUGE_POSITION_BIAS;
}

static inline uint64_t luge_cpu_result(const struct luge_sled_frame *frame, unsigned n)
{
	return luge_cpu_argument(frame, n);
}

/* bl is 100101 above a signed distance of 26 bits, in instructions. */
static inline uintptr_t luge_cpu_call_target(uintptr_t return_address)
{
	const uint32_t *call = (const uint32_t *)return_address - 1;

	return *call >> 26 == 0x25 ? (uintptr_t)(call + ((int32_t)(*call << 6) >> 6)) : 0;
}

/* No compiler makes a conditional tail call after a sled here. */
static inline bool luge_cpu_tail_is_taken(const struct luge_sled_frame *frame)
{
	(void)frame;
	return true;
}

#endif
