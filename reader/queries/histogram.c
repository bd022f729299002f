#include "reader/queries/histogram.h"

#include <string.h>

static void add_octave(struct pool *pool, struct histogram *histogram, struct bucket_store *store,
		       unsigned octave)
{
	store->size += BUCKETS;
	store->counts = pool_reserve(pool, store->counts, &store->capacity, store->size + BUCKETS,
				     sizeof *store->counts);
	histogram->octaves[octave] = (uint32_t)store->size;
}

uint64_t *histogram_count(struct pool *pool, struct histogram *histogram,
			  struct bucket_store *store, uint32_t bucket)
{
	if (!histogram->octaves[bucket / BUCKETS])
		add_octave(pool, histogram, store, bucket / BUCKETS);
	return &store->counts[histogram->octaves[bucket / BUCKETS] + bucket % BUCKETS];
}

void histogram_add(struct pool *pool, struct histogram *histogram, struct bucket_store *store,
		   uint64_t ns)
{
	++*histogram_count(pool, histogram, store, histogram_bucket(ns));
}

void bucket_store_clear(struct bucket_store *store)
{
	if (store->size)
		memset(store->counts + BUCKETS, 0, store->size * sizeof *store->counts);
	store->size = 0;
}

void histogram_merge(struct pool *pool, struct histogram *histogram, struct bucket_store *store,
		     const struct histogram *other, const struct bucket_store *others)
{
	for (unsigned octave = 0; octave < OCTAVES; octave++) {
		if (other->octaves[octave] && !histogram->octaves[octave])
			add_octave(pool, histogram, store, octave);
		for (unsigned bucket = 0; other->octaves[octave] && bucket < BUCKETS; bucket++)
			store->counts[histogram->octaves[octave] + bucket] +=
				others->counts[other->octaves[octave] + bucket];
	}
}

/* Counts durations from the shortest on until there are `wanted`, and notes the last of them. */
static uint64_t count_up_to(const struct histogram *histogram, const struct bucket_store *store,
			    uint64_t wanted, uint64_t *ns)
{
	uint64_t seen = 0;

	for (unsigned octave = 0; octave < OCTAVES; octave++) {
		const unsigned shift = octave ? octave - 1 : 0;
		const uint32_t first = histogram->octaves[octave];

		for (uint64_t bucket = 0; first && bucket < BUCKETS && seen < wanted; bucket++) {
			seen += store->counts[first + bucket];
			*ns = ((octave ? BUCKETS : 0) + bucket) << shift |
			      (UINT64_C(1) << shift) / 2;
		}
	}
	return seen;
}

uint64_t histogram_percentile(const struct histogram *histogram, const struct bucket_store *store,
			      unsigned percent)
{
	uint64_t ns = 0;
	const uint64_t count = count_up_to(histogram, store, UINT64_MAX, &ns);

	count_up_to(histogram, store, (count * percent + 99) / 100, &ns);
	return ns;
}
