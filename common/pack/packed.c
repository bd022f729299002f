#include "common/pack/packed.h"

#include <string.h>

enum { LANES = 2 };

#define ODD_FACTOR 0x9e3779b97f4a7c15ULL

static uint64_t mix(uint64_t state, uint64_t word)
{
	state = (state ^ word) * ODD_FACTOR;
	return state ^ state >> 32;
}

/* Two lanes, so that one's multiplication need not wait for the other's. */
uint32_t luge_packed_check(const void *bytes, size_t size)
{
	const char *at = bytes;
	uint64_t words[LANES];
	uint64_t even = size;
	uint64_t odd = ODD_FACTOR;
	const size_t stride = sizeof words;

	for (; size >= stride; size -= stride, at += stride) {
		memcpy(words, at, sizeof words);
		even = mix(even, words[0]);
		odd = mix(odd, words[1]);
	}
	memset(words, 0, sizeof words);
	memcpy(words, at, size);
	return (uint32_t)mix(mix(even, words[0]), mix(odd, words[1]));
}
