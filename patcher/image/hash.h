/* A small hash for telling images and files apart. */
#ifndef LUGE_PATCHER_IMAGE_HASH_H
#define LUGE_PATCHER_IMAGE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* FNV-1a, continued from `hash`. */
static inline uint64_t luge_hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		/* NOLINTNEXTLINE(*UndefinedBinaryOperatorResult): blind to a word's bytes */
		hash = (hash ^ ((const uint8_t *)bytes)[i]) * 0x100000001b3;
	return hash;
}

#endif
