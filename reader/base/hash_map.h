/* A hash table from 64-bit keys to numbers above 0. All zero is an empty one. */
#ifndef LUGE_READER_BASE_HASH_MAP_H
#define LUGE_READER_BASE_HASH_MAP_H

#include "reader/base/pool.h"

#include <stddef.h>
#include <stdint.h>

struct hash_map_slot {
	uint64_t key;
	uint32_t value; /* 0 in a free slot */
} __attribute__((packed, aligned(4)));

struct hash_map {
	struct hash_map_slot *slots;
	size_t count;
	size_t mask;
};

static inline size_t hash_map_home(const struct hash_map *map, uint64_t key)
{
	return (size_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15U >> 32) & map->mask;
}

/* The slot that holds the key, or the free one where it belongs. */
static inline struct hash_map_slot *hash_map_probe(const struct hash_map *map, uint64_t key)
{
	size_t at = hash_map_home(map, key);

	while (map->slots[at].value && map->slots[at].key != key)
		at = (at + 1) & map->mask;
	return &map->slots[at];
}

/* Returns 0 if the key is absent. */
static inline uint32_t hash_map_get(const struct hash_map *map, uint64_t key)
{
	return map->slots ? hash_map_probe(map, key)->value : 0;
}

/* Adds or replaces; a value of 0 removes. Returns the value that the key had. Give one map the same
 * pool every time. */
uint32_t hash_map_set(struct pool *pool, struct hash_map *map, uint64_t key, uint32_t value);

void hash_map_free(struct hash_map *map);

/* A key for bytes. `seed` can be the key of what comes before them. */
uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

#endif
