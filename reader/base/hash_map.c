#include "reader/base/hash_map.h"

static void grow(struct pool *pool, struct hash_map *map)
{
	const struct hash_map old = *map;
	const size_t mask = old.slots ? old.mask * 2 + 1 : 15;

	map->slots = pool_allocate(pool, mask + 1, sizeof *map->slots);
	map->mask = mask;
	for (size_t at = 0; old.slots && at <= old.mask; at++)
		if (old.slots[at].value)
			*hash_map_probe(map, old.slots[at].key) = old.slots[at];
	pool_free(old.slots);
}

/* Moves later slots up into the hole where a probe for them would otherwise stop at it. */
static void remove_slot(struct hash_map *map, size_t hole)
{
	const size_t mask = map->mask;

	for (size_t at = (hole + 1) & mask; map->slots[at].value; at = (at + 1) & mask) {
		const size_t home = hash_map_home(map, map->slots[at].key);

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			map->slots[hole] = map->slots[at];
			hole = at;
		}
	}
	map->slots[hole].value = 0;
	map->count--;
}

uint32_t hash_map_set(struct pool *pool, struct hash_map *map, uint64_t key, uint32_t value)
{
	if (!map->slots || map->count > map->mask / 2)
		grow(pool, map);

	struct hash_map_slot *slot = hash_map_probe(map, key);
	const uint32_t old = slot->value;

	if (value) {
		*slot = (struct hash_map_slot){ key, value };
		map->count += !old;
	} else if (old) {
		remove_slot(map, (size_t)(slot - map->slots));
	}
	return old;
}

void hash_map_free(struct hash_map *map)
{
	pool_free(map->slots);
	*map = (struct hash_map){ 0 };
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
	uint64_t hash = (seed ^ 0xcbf29ce484222325U) * 0x9e3779b97f4a7c15U;

	for (size_t at = 0; at < size; at++)
		hash = (hash ^ ((const uint8_t *)bytes)[at]) * 0x100000001b3U;
	return hash;
}
