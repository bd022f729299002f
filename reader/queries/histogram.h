/* Durations counted in buckets a 32nd of an octave wide, so that the middle of a bucket is within
 * 1.6% of anything in it. An octave gets its buckets when it is first used. */
#ifndef LUGE_READER_QUERIES_HISTOGRAM_H
#define LUGE_READER_QUERIES_HISTOGRAM_H

#include "reader/base/pool.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
	BUCKET_BITS = 5,
	BUCKETS = 1 << BUCKET_BITS,
	OCTAVES = 64 - BUCKET_BITS + 1,
};

/* The buckets of many histograms. */
struct bucket_store {
	uint64_t *counts;
	size_t size;
	size_t capacity;
};

struct histogram {
	uint32_t octaves[OCTAVES]; /* where each has its buckets in the store; 0 if it has none */
};

/* The bucket's number, counting through all octaves. */
static inline uint32_t histogram_bucket(uint64_t ns)
{
	const int shift = (__builtin_clzll(ns | BUCKETS) ^ 63) - BUCKET_BITS;

	return (uint32_t)shift * BUCKETS + (uint32_t)(ns >> shift);
}

/* Returns false, having done nothing, if the duration's octave has no buckets yet. */
static inline bool histogram_try_add(const struct histogram *histogram,
				     const struct bucket_store *store, uint64_t ns)
{
	const uint32_t bucket = histogram_bucket(ns);
	const uint32_t first = histogram->octaves[bucket / BUCKETS];

	if (first)
		store->counts[first + bucket % BUCKETS]++;
	return first;
}

void histogram_add(struct pool *pool, struct histogram *histogram, struct bucket_store *store,
		   uint64_t ns);

/* Where a bucket's count is, until the store next grows. */
uint64_t *histogram_count(struct pool *pool, struct histogram *histogram,
			  struct bucket_store *store, uint32_t bucket);

/* Keeps its memory. The histograms that used it must be zeroed. */
void bucket_store_clear(struct bucket_store *store);

/* Adds the counts of another, whose buckets are in `others`. */
void histogram_merge(struct pool *pool, struct histogram *histogram, struct bucket_store *store,
		     const struct histogram *other, const struct bucket_store *others);

/* The least duration that `percent` of all are at or below; 0 if there are none. */
uint64_t histogram_percentile(const struct histogram *histogram, const struct bucket_store *store,
			      unsigned percent);

#endif
