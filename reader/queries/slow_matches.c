/* The runtime reads a call's start just after its entry, and its end just before its exit. So the
 * call is the innermost of its function that holds those two times, and a walk leaves that first.
 */
#include "reader/queries/slow_matches.h"

#include "common/segments.h"
#include "reader/base/order.h"

enum {
	ROUNDING_NS = 4,
	/* Between an event and that reading, unless the thread is held up. */
	SOON_NS = 10 * 1000,
	/* Even if a new block is begun in between. */
	NEARBY_NS = 1000 * 1000,
};

struct matches matches_start(struct walker *walker, const bool *is_wanted)
{
	const struct trace *trace = walker->trace;
	const struct selection *selection = &walker->selection;
	struct matches matches = {
		.walker = walker,
		.all = pool_allocate(&walker->pool, trace->listed_count, sizeof *matches.all),
	};

	for (size_t at = 0; at < trace->listed_count; at++) {
		const struct listed_call *listed = &trace->listed_calls[at];
		const uint64_t from =
			greatest(selection->from_ns, trace->files[listed->file].since_ns);
		const struct match match = {
			.listed = listed,
			.start_ns = greatest(listed->start_ns, from),
			.end_ns = least(listed->end_ns,
					selection->to_ns ? selection->to_ns : UINT64_MAX),
		};

		if (is_wanted[listed->function] && match.start_ns <= match.end_ns &&
		    walker_selects_listed(walker, listed))
			matches.all[matches.count++] = match;
	}
	return matches;
}

void matches_begin_thread(struct matches *matches, size_t thread)
{
	hash_map_free(&matches->by_serial);
	matches->thread = thread;
	matches->first = matches->end;
	while (matches->end < matches->count && matches->all[matches->end].listed->thread == thread)
		matches->end++;
}

static uint64_t key_of(size_t thread, const struct trace_call *call)
{
	return hash_bytes(thread, &call->serial, sizeof call->serial);
}

static void note_end(struct matches *matches, const struct trace_call *call)
{
	struct pool *pool = &matches->walker->pool;

	matches->ends = pool_reserve(pool, matches->ends, &matches->end_capacity,
				     matches->end_count + 1, sizeof *matches->ends);
	matches->ends[matches->end_count++] = call->end_ns;
	hash_map_set(pool, &matches->end_by_call, key_of(matches->thread, call),
		     (uint32_t)matches->end_count);
}

/* The call is known to begin no later than the match. */
static bool is_head(const struct match *match, const struct trace_call *call)
{
	const bool is_clipped = match->start_ns != match->listed->start_ns;

	if (match->head.serial || match->listed->function != call->function ||
	    (!is_clipped && (call->flags & CALL_NO_ENTRY ||
			     call->start_ns + ROUNDING_NS < match->listed->unbroken_since_ns)))
		return false;
	/* Its entry may be the last event before a gap. */
	if (call->flags & CALL_OPEN)
		return true;
	/* One that was unwound earlier ends at this one's entry. */
	if (call->flags & CALL_LEFT)
		return call->end_ns > match->start_ns + ROUNDING_NS;
	return call->end_ns + ROUNDING_NS >= match->end_ns;
}

static struct match *find_head(const struct matches *matches, const struct trace_call *call)
{
	const uint64_t latest = call->flags & CALL_OPEN ? UINT64_MAX : call->end_ns + ROUNDING_NS;
	size_t low = matches->first;

	for (size_t high = matches->end; low < high;) {
		const size_t middle = low + (high - low) / 2;

		if (matches->all[middle].start_ns + ROUNDING_NS < call->start_ns)
			low = middle + 1;
		else
			high = middle;
	}
	for (; low < matches->end && matches->all[low].start_ns <= latest; low++)
		if (is_head(&matches->all[low], call))
			return &matches->all[low];
	return NULL;
}

static struct match *find_tail(const struct matches *matches, const struct trace_call *call)
{
	struct match *best = NULL;

	for (size_t at = matches->first; at < matches->end; at++) {
		struct match *match = &matches->all[at];
		const bool has_exit =
			match->head.serial && !(match->head.flags & (CALL_OPEN | CALL_LEFT));

		if (match->listed->function == call->function && !has_exit && !match->tail.serial &&
		    !(match->listed->flags & LUGE_SLOW_UNWOUND) &&
		    match->end_ns <= call->end_ns + ROUNDING_NS &&
		    call->start_ns <= match->end_ns + NEARBY_NS &&
		    (!best || match->end_ns > best->end_ns))
			best = match;
	}
	return best;
}

bool matches_claim(struct matches *matches, const struct trace_call *call, bool is_wanted)
{
	if (call->flags & CALL_NO_ENTRY)
		note_end(matches, call);
	if (!is_wanted)
		return false;

	const uint32_t known = hash_map_get(&matches->by_serial, call->serial);
	struct match *match = NULL;
	bool is_tail = false;

	if (known) {
		is_tail = matches->all[known - 1].tail.serial == call->serial;
		match = &matches->all[known - 1];
	} else if (!(call->flags & CALL_RESUMED)) {
		match = find_head(matches, call);
	}
	if (!match && call->flags & CALL_NO_ENTRY) {
		match = find_tail(matches, call);
		is_tail = true;
	}
	if (!match)
		return false;
	*(is_tail ? &match->tail : &match->head) = *call;
	hash_map_set(&matches->walker->pool, &matches->by_serial, call->serial,
		     (uint32_t)(match - matches->all) + 1);
	return true;
}

bool match_is_walked(const struct match *match)
{
	const struct trace_call *head = &match->head;
	const uint32_t flags = match->listed->flags;

	if (!head->serial || match->tail.serial)
		return false;
	if (!(head->flags & (CALL_OPEN | CALL_LEFT)))
		return true;
	if (flags & LUGE_SLOW_RUNNING || match->end_ns != match->listed->end_ns)
		return head->end_ns + ROUNDING_NS >= match->end_ns;
	return flags & LUGE_SLOW_UNWOUND && head->flags & CALL_LEFT &&
	       head->end_ns <= match->end_ns + SOON_NS && head->end_ns + NEARBY_NS >= match->end_ns;
}

/* An exit that was stored after the tables were read has the last word. */
static uint64_t end_of(const struct match *match)
{
	return match->listed->flags & LUGE_SLOW_RUNNING
		       ? greatest(match->end_ns, match->tail.end_ns)
		       : match->end_ns;
}

static uint32_t flags_of(const struct match *match)
{
	const uint32_t flags = match->listed->flags;

	if (match->tail.serial)
		return match->tail.flags & (CALL_OPEN | CALL_TAIL);
	if (flags & LUGE_SLOW_RUNNING || match->end_ns != match->listed->end_ns)
		return CALL_OPEN;
	return flags & LUGE_SLOW_UNWOUND ? CALL_LEFT : 0;
}

bool match_call(const struct matches *matches, const struct match *match, struct trace_call *call)
{
	struct walker *walker = matches->walker;

	*call = match->head;
	if (match_is_walked(match)) {
		call->duration_ns += call->earlier_ns;
		return true;
	}
	call->function = match->listed->function;
	call->flags = (call->flags & CALL_HAS_ARGUMENT) | flags_of(match) |
		      (match->start_ns != match->listed->start_ns ? CALL_NO_ENTRY : 0);
	call->start_ns = match->start_ns;
	call->end_ns = end_of(match);
	call->duration_ns = call->end_ns - call->start_ns;
	return call->duration_ns >= walker->selection.min_duration_ns &&
	       (match->head.serial || match->tail.serial || walker_chooses(walker, call->function));
}

/* A call with no entry may be its caller, which only the end shows. */
bool match_contains(const struct matches *matches, const struct match *match,
		    const struct trace_call *call)
{
	if (call->serial == match->tail.serial || call->start_ns >= end_of(match) ||
	    (match->head.serial ? call->serial <= match->head.serial
				: call->start_ns <= match->start_ns))
		return false;
	if (!(call->flags & CALL_NO_ENTRY) ||
	    (match->tail.serial && call->serial > match->tail.serial))
		return true;

	const uint32_t known =
		hash_map_get(&matches->end_by_call, key_of(match->listed->thread, call));

	return known && matches->ends[known - 1] < end_of(match);
}

void matches_free(struct matches *matches)
{
	pool_free(matches->all);
	pool_free(matches->ends);
	hash_map_free(&matches->by_serial);
	hash_map_free(&matches->end_by_call);
}
