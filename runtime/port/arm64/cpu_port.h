/* The inline part of cpu.h for arm64. */
#ifndef LUGE_RUNTIME_PORT_ARM64_CPU_PORT_H
#define LUGE_RUNTIME_PORT_ARM64_CPU_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The two words that the sled pushes and the four that a fast trampoline does. */
#define LUGE_POSITION_BIAS 48

struct luge_sled_frame;

/* For preserve.S: see vector_features.h. */
extern uint8_t luge_vector_features;

static inline uint64_t luge_cpu_counter(void)
{
	uint64_t ticks;

	__asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

/* No compiler makes a conditional tail call after a sled here. */
static inline bool luge_cpu_tail_is_taken(const struct luge_sled_frame *frame)
{
	(void)frame;
	return true;
}

#endif
