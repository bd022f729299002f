#include "cli/view/finder.h"

#include "cli/view/timeline.h"

struct finder {
	const struct wanted_call *wanted;
	struct ranked_call best;
	bool has_found;
	/* Of the walk in progress. */
	uint32_t thread;
	struct window window;
	bool joins_slices;
	struct ranked_call last[TIMELINE_MAX_DEPTH]; /* at each depth */
};

/* Whether the search comes to `first` before `second`. */
static bool precedes(const struct finder *finder, const struct ranked_call *first,
		     const struct ranked_call *second)
{
	int order = order_of(first->place.start_ns, second->place.start_ns);

	order = order ? order : order_of(first->place.thread, second->place.thread);
	order = order ? order : order_of(first->place.depth, second->place.depth);
	order = order ? order : order_of(first->rank, second->rank);
	return finder->wanted->is_backwards ? order > 0 : order < 0;
}

static void consider(struct finder *finder, uint32_t function, uint64_t ns,
		     const struct ranked_call *call)
{
	const struct wanted_call *wanted = finder->wanted;

	if (function == wanted->function && ns >= wanted->least_ns && ns <= wanted->most_ns &&
	    precedes(finder, &wanted->beyond, call) &&
	    (!finder->has_found || precedes(finder, call, &finder->best))) {
		finder->best = *call;
		finder->has_found = true;
	}
}

static void on_leave(void *context, const struct trace_call *call, size_t depth)
{
	struct finder *finder = context;
	const bool is_cut = (call->flags & CALL_NO_ENTRY && finder->window.from_ns &&
			     call->start_ns == finder->window.from_ns) ||
			    call->end_ns >= finder->window.to_ns;

	if (depth >= TIMELINE_MAX_DEPTH)
		return;

	struct ranked_call *last = &finder->last[depth];
	const bool is_tied =
		last->place.start_ns == call->start_ns && last->place.thread == finder->thread;

	last->place = (struct call_place){ call->start_ns, call->end_ns, finder->thread,
					   (uint32_t)depth };
	last->rank = is_tied ? last->rank + 1 : 0;
	if (call->end_ns > call->start_ns)
		last->rank = LAST_RANK;
	if (!is_cut && !(finder->joins_slices && call->flags & CALL_LEFT))
		consider(finder, call->function, call->earlier_ns + call->duration_ns, last);
}

static void search_window(struct finder *finder, const struct periods *periods,
			  struct window window)
{
	const struct trace_visitor visitor = { .context = finder, .leave = on_leave };

	finder->window = window;
	window_choose(periods->input, window);
	for (finder->thread = 0; finder->thread < periods->stats->thread_count; finder->thread++) {
		const struct walk_totals *totals = &periods->stats->threads[finder->thread].totals;

		if (window_meets(window, totals->first_ns, totals->last_ns))
			input_walk(periods->input, finder->thread, &visitor);
	}
	window_choose(periods->input, ALL_TIME);
}

static bool may_hold(struct periods *periods, size_t period, const struct wanted_call *wanted)
{
	sums_clear(&periods->sums);
	sums_add_encoded(&periods->sums, &periods->nodes[periods->count + period]);

	const struct function_sums *function = periods->sums.functions[wanted->function];

	return function && function->is_listed && function->max_ns >= wanted->least_ns &&
	       least(function->min_ns, function->max_ns) <= wanted->most_ns;
}

bool find_call(struct periods *periods, const struct wanted_call *wanted, struct ranked_call *found)
{
	struct finder finder = { .wanted = wanted, .joins_slices = periods->has_resumed };

	/* The periods have such calls only in pieces. */
	if (periods->has_resumed) {
		search_window(&finder, periods, ALL_TIME);
		*found = finder.best;
		return finder.has_found;
	}
	for (size_t at = 0; at < periods->crossing_count; at++) {
		const struct timed_call *call = &periods->crossing[at];

		consider(&finder, call->function, call->earlier_ns + call->duration_ns,
			 &(struct ranked_call){ call->place, LAST_RANK });
	}
	for (size_t period = period_at(periods, wanted->beyond.place.start_ns);
	     period < periods->count; period += wanted->is_backwards ? SIZE_MAX : 1) {
		const struct window window = { periods->cuts[period], periods->cuts[period + 1] };

		if (may_hold(periods, period, wanted))
			search_window(&finder, periods, window);
		if (finder.has_found && period_at(periods, finder.best.place.start_ns) == period)
			break;
	}
	*found = finder.best;
	return finder.has_found;
}
