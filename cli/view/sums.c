#include "cli/view/sums.h"

#include "reader/base/order.h"

#include <string.h>

struct sums sums_start(struct pool *pool, size_t function_count)
{
	return (struct sums){ .pool = pool,
			      .functions = (struct function_sums **)pool_allocate(
				      pool, function_count, sizeof(struct function_sums *)) };
}

void sums_clear(struct sums *sums)
{
	for (size_t at = 0; at < sums->listed_paths.count; at++)
		sums->paths[sums->listed_paths.items[at]] = (struct path_sums){ 0 };
	for (size_t at = 0; at < sums->listed_functions.count; at++)
		sums->functions[sums->listed_functions.items[at]]->is_listed = false;
	sums->listed_paths.count = sums->listed_functions.count = 0;
	bucket_store_clear(&sums->buckets);
}

static void add_number(struct pool *pool, struct number_list *list, uint32_t number)
{
	if (list->count == list->capacity)
		list->items = pool_reserve(pool, list->items, &list->capacity, list->count + 1,
					   sizeof number);
	list->items[list->count++] = number;
}

struct path_sums *sums_list_path(struct sums *sums, uint32_t node)
{
	sums->paths = pool_reserve(sums->pool, sums->paths, &sums->path_capacity, (size_t)node + 1,
				   sizeof *sums->paths);
	add_number(sums->pool, &sums->listed_paths, node);
	sums->paths[node].is_listed = true;
	return &sums->paths[node];
}

static void list_function(struct sums *sums, uint32_t function)
{
	if (!sums->functions[function])
		sums->functions[function] =
			pool_allocate(sums->pool, 1, sizeof(struct function_sums));
	*sums->functions[function] =
		(struct function_sums){ .min_ns = UINT64_MAX, .is_listed = true };
	add_number(sums->pool, &sums->listed_functions, function);
}

struct function_sums *sums_function(struct sums *sums, uint32_t function)
{
	if (!sums->functions[function] || !sums->functions[function]->is_listed)
		list_function(sums, function);
	return sums->functions[function];
}

static inline void note_longest(struct function_sums *function, uint64_t ns,
				const struct call_place *place)
{
	if (ns > function->max_ns) {
		function->max_ns = ns;
		function->longest = *place;
	}
}

static inline void add_length(struct sums *sums, struct function_sums *function,
			      const struct timed_call *call)
{
	const uint64_t ns = call->earlier_ns + call->duration_ns;

	note_longest(function, ns, &call->place);
	if ((call->flags & (CALL_NO_ENTRY | CALL_TRUE_START)) == CALL_NO_ENTRY)
		return;
	function->min_ns = least(function->min_ns, ns);
	if (!histogram_try_add(&function->durations, &sums->buckets, ns))
		histogram_add(sums->pool, &function->durations, &sums->buckets, ns);
}

void sums_add_length(struct sums *sums, const struct timed_call *call)
{
	add_length(sums, sums_function(sums, call->function), call);
}

void sums_add_call(struct sums *sums, const struct timed_call *call)
{
	struct function_sums *function = sums_function(sums, call->function);

	function->total_ns += call->flags & CALL_RECURSIVE ? 0 : call->duration_ns;
	function->coarseness |= call->flags & (CALL_COARSE | CALL_COARSE_CALLEE);
	function->unfinished += !(call->flags & (CALL_NO_ENTRY | CALL_RESUMED));
	function->unfinished -= !(call->flags & (CALL_NO_ENTRY | CALL_LEFT | CALL_OPEN));
	if (!(call->flags & CALL_LEFT))
		add_length(sums, function, call);
}

static void put_numbers(struct buffer *out, const uint64_t *numbers, size_t count)
{
	for (size_t at = 0; at < count; at++)
		put_varint(out, numbers[at]);
}

/* Pairs of a count and the step from the bucket before, and then a count of 0. */
static void encode_durations(const struct histogram *histogram, const struct bucket_store *store,
			     struct buffer *out)
{
	uint32_t previous = 0;

	for (uint32_t octave = 0; octave < OCTAVES; octave++) {
		for (uint32_t at = 0; histogram->octaves[octave] && at < BUCKETS; at++) {
			const uint64_t count = store->counts[histogram->octaves[octave] + at];

			if (!count)
				continue;
			put_varint(out, count);
			put_varint(out, octave * BUCKETS + at - previous);
			previous = octave * BUCKETS + at;
		}
	}
	put_varint(out, 0);
}

void sums_encode(const struct sums *sums, struct buffer *out)
{
	put_varint(out, sums->listed_paths.count);
	for (size_t at = 0; at < sums->listed_paths.count; at++) {
		const uint32_t node = sums->listed_paths.items[at];
		const struct path_sums *path = &sums->paths[node];
		const bool has_waits = waits_ns(path->waits);
		const uint64_t numbers[] = { (uint64_t)node << 1 | has_waits, path->calls,
					     path->self_ns, path->waits.blocked_ns,
					     path->waits.preempted_ns };

		put_numbers(out, numbers, has_waits ? 5 : 3);
	}
	put_varint(out, sums->listed_functions.count);
	for (size_t at = 0; at < sums->listed_functions.count; at++) {
		const uint32_t id = sums->listed_functions.items[at];
		const struct function_sums *function = sums->functions[id];
		const struct call_place *place = &function->longest;
		const uint64_t numbers[] = { id,
					     function->total_ns,
					     function->unfinished,
					     function->coarseness,
					     function->min_ns + 1, /* so that none is 0 */
					     function->max_ns,
					     place->thread,
					     place->depth,
					     place->start_ns,
					     place->end_ns - place->start_ns };

		put_numbers(out, numbers, sizeof numbers / sizeof *numbers);
		encode_durations(&function->durations, &sums->buckets, out);
	}
}

static inline uint64_t take(const uint8_t **at)
{
	uint64_t value = 0;

	for (unsigned shift = 0;; shift += 7) {
		const uint8_t byte = *(*at)++;

		value |= (uint64_t)(byte & 127) << shift;
		if (byte < 128)
			return value;
	}
}

static const uint8_t *add_path(struct sums *sums, const uint8_t *at)
{
	const uint64_t head = take(&at);
	struct path_sums *path = sums_path(sums, (uint32_t)(head >> 1));

	path->calls += take(&at);
	path->self_ns += take(&at);
	if (head & 1) {
		path->waits.blocked_ns += take(&at);
		path->waits.preempted_ns += take(&at);
	}
	return at;
}

static const uint8_t *add_function(struct sums *sums, const uint8_t *at)
{
	struct function_sums *function = sums_function(sums, (uint32_t)take(&at));
	struct call_place place;

	function->total_ns += take(&at);
	function->unfinished += take(&at);
	function->coarseness |= (uint32_t)take(&at);
	function->min_ns = least(function->min_ns, take(&at) - 1);

	const uint64_t max_ns = take(&at);

	place.thread = (uint32_t)take(&at);
	place.depth = (uint32_t)take(&at);
	place.start_ns = take(&at);
	place.end_ns = place.start_ns + take(&at);
	note_longest(function, max_ns, &place);
	for (uint64_t count, bucket = 0; (count = take(&at));) {
		bucket += take(&at);
		*histogram_count(sums->pool, &function->durations, &sums->buckets,
				 (uint32_t)bucket) += count;
	}
	return at;
}

void sums_add_encoded(struct sums *sums, const struct buffer *encoded)
{
	for (const uint8_t *at = encoded->bytes; at && at < encoded->bytes + encoded->size;) {
		for (uint64_t count = take(&at); count; count--)
			at = add_path(sums, at);
		for (uint64_t count = take(&at); count; count--)
			at = add_function(sums, at);
	}
}
