/* A hash table from 64-bit keys to numbers above 0. All zero is an empty one. */
#ifndef LUGE_CLI_CORE_INDEX_H
#define LUGE_CLI_CORE_INDEX_H

#include <stddef.h>
#include <stdint.h>

struct index_slot {
	uint64_t key;
	uint32_t value; /* 0 in a free slot */
} __attribute__((packed, aligned(4)));

struct index {
	struct index_slot *slots;
	size_t count;
	size_t mask;
};

static inline size_t index_home(const struct index *index, uint64_t key)
{
	return (size_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15U >> 32) & index->mask;
}

/* The slot that holds the key, or the free one where it belongs. */
static inline struct index_slot *index_probe(const struct index *index, uint64_t key)
{
	size_t at = index_home(index, key);

	while (index->slots[at].value && index->slots[at].key != key)
		at = (at + 1) & index->mask;
	return &index->slots[at];
}

/* Returns 0 if the key is absent. */
static inline uint32_t index_get(const struct index *index, uint64_t key)
{
	return index->slots ? index_probe(index, key)->value : 0;
}

/* Adds or replaces; a value of 0 removes. Returns the value that the key had. */
uint32_t index_set(struct index *index, uint64_t key, uint32_t value);

void index_free(struct index *index);

/* A key for bytes. `seed` can be the key of what comes before them. */
uint64_t index_hash(uint64_t seed, const void *bytes, size_t size);

#endif
