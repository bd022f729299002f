/* Durations counted in buckets a 32nd of an octave wide, so that the middle of a bucket is within
 * 1.6% of anything in it. An octave gets its buckets when it is first used. */
#ifndef LUGE_CLI_TRACE_HISTOGRAM_H
#define LUGE_CLI_TRACE_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

enum {
	BUCKET_BITS = 5,
	BUCKETS = 1 << BUCKET_BITS,
	OCTAVES = 46, /* up to 13 days; longer durations count as that */
};

/* The buckets of many histograms. */
struct bucket_pool {
	uint32_t *counts;
	size_t size;
	size_t capacity;
};

struct histogram {
	uint32_t octaves[OCTAVES]; /* where each has its buckets in the pool; 0 if it has none */
};

uint32_t histogram_new_octave(struct bucket_pool *pool);

static inline void histogram_add(struct histogram *histogram, struct bucket_pool *pool, uint64_t ns)
{
	const uint64_t longest = (UINT64_C(1) << (OCTAVES + BUCKET_BITS - 1)) - 1;
	const uint64_t value = ns < longest ? ns : longest;
	const int shift = 63 - BUCKET_BITS - __builtin_clzll(value | BUCKETS);
	const uint32_t bucket = (uint32_t)shift * BUCKETS + (uint32_t)(value >> shift);
	uint32_t *octave = &histogram->octaves[bucket / BUCKETS];

	if (__builtin_expect(!*octave, 0))
		*octave = histogram_new_octave(pool);

	uint32_t *count = &pool->counts[*octave + bucket % BUCKETS];

	*count += *count != UINT32_MAX;
}

/* The least duration that `percent` of all are at or below; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, const struct bucket_pool *pool,
			      unsigned percent);

#endif
