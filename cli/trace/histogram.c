#include "cli/trace/histogram.h"

#include "cli/core/memory.h"

void histogram_add(struct histogram *histogram, struct bucket_pool *pool, uint64_t ns)
{
	while (!histogram_try_add(histogram, pool, ns)) {
		pool->size += BUCKETS;
		pool->counts = reserve(pool->counts, &pool->capacity, pool->size + BUCKETS,
				       sizeof *pool->counts);
		histogram->octaves[histogram_bucket(ns) / BUCKETS] = (uint32_t)pool->size;
	}
}

/* Counts durations from the shortest on until there are `wanted`, and notes the last of them. */
static uint64_t count_up_to(const struct histogram *histogram, const struct bucket_pool *pool,
			    uint64_t wanted, uint64_t *ns)
{
	uint64_t seen = 0;

	for (unsigned octave = 0; octave < OCTAVES; octave++) {
		const unsigned shift = octave ? octave - 1 : 0;
		const uint32_t first = histogram->octaves[octave];

		for (uint64_t bucket = 0; first && bucket < BUCKETS && seen < wanted; bucket++) {
			seen += pool->counts[first + bucket];
			*ns = ((octave ? BUCKETS : 0) + bucket) << shift |
			      (UINT64_C(1) << shift) / 2;
		}
	}
	return seen;
}

uint64_t histogram_percentile(const struct histogram *histogram, const struct bucket_pool *pool,
			      unsigned percent)
{
	uint64_t ns = 0;
	const uint64_t count = count_up_to(histogram, pool, UINT64_MAX, &ns);

	count_up_to(histogram, pool, (count * percent + 99) / 100, &ns);
	return ns;
}
