#include "cli/core/index.h"

#include "cli/core/memory.h"

#include <stdlib.h>

static void grow(struct index *index)
{
	const struct index old = *index;

	index->mask = old.slots ? old.mask * 2 + 1 : 15;
	index->slots = allocate(index->mask + 1, sizeof *index->slots);
	for (size_t at = 0; old.slots && at <= old.mask; at++)
		if (old.slots[at].value)
			*index_probe(index, old.slots[at].key) = old.slots[at];
	free(old.slots);
}

/* Moves later slots up into the hole where a probe for them would otherwise stop at it. */
static void remove_slot(struct index *index, size_t hole)
{
	const size_t mask = index->mask;

	for (size_t at = (hole + 1) & mask; index->slots[at].value; at = (at + 1) & mask) {
		const size_t home = index_home(index, index->slots[at].key);

		if (((at - home) & mask) >= ((at - hole) & mask)) {
			index->slots[hole] = index->slots[at];
			hole = at;
		}
	}
	index->slots[hole].value = 0;
	index->count--;
}

uint32_t index_set(struct index *index, uint64_t key, uint32_t value)
{
	if (!index->slots || index->count > index->mask / 2)
		grow(index);

	struct index_slot *slot = index_probe(index, key);
	const uint32_t old = slot->value;

	if (value) {
		*slot = (struct index_slot){ key, value };
		index->count += !old;
	} else if (old) {
		remove_slot(index, (size_t)(slot - index->slots));
	}
	return old;
}

void index_free(struct index *index)
{
	free(index->slots);
	*index = (struct index){ 0 };
}

uint64_t index_hash(uint64_t seed, const void *bytes, size_t size)
{
	uint64_t hash = (seed ^ 0xcbf29ce484222325U) * 0x9e3779b97f4a7c15U;

	for (size_t at = 0; at < size; at++)
		hash = (hash ^ ((const uint8_t *)bytes)[at]) * 0x100000001b3U;
	return hash;
}
