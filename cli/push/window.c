#include "cli/push/window.h"

#include "cli/core/memory.h"
#include "cli/input/input.h"
#include "cli/store/dates.h"
#include "common/format.h"
#include "reader/base/order.h"
#include "reader/index/ids.h"
#include "reader/index/stream.h"

#include <stdlib.h>
#include <string.h>

/* A thread that a file lacks may be in the next: a snapshot has only one process, and a busy ring
 * can turn while it is copied. Those that have been silent longest are forgotten first. */
enum { MARKS_OF_ABSENT_THREADS = 1024 };

static int compare_marks(const void *left, const void *right)
{
	return order_of(((const struct ledger_mark *)left)->fields[MARK_STREAM],
			((const struct ledger_mark *)right)->fields[MARK_STREAM]);
}

static int compare_latest_first(const void *left, const void *right)
{
	return order_of(((const struct ledger_mark *)right)->fields[MARK_NS],
			((const struct ledger_mark *)left)->fields[MARK_NS]);
}

static struct ledger_mark *mark_of(const struct window *window, size_t thread)
{
	const struct ledger *ledger = window->ledger;
	const struct ledger_mark wanted = { { window->trace->threads[thread].stream->number } };

	return ledger->mark_count ? bsearch(&wanted, ledger->marks, ledger->mark_count,
					    sizeof wanted, compare_marks)
				  : NULL;
}

/* Leaves out any thread whose bookmark may have been forgotten, lest it count twice. */
static size_t choose_threads(const struct window *window, struct summed_thread *chosen)
{
	size_t count = 0;

	for (size_t at = 0; at < window->source->thread_count; at++) {
		const size_t thread = window->source->threads[at];
		const struct ledger_mark *mark = mark_of(window, thread);
		const uint64_t forgotten = window->ledger->totals[TOTAL_FORGOTTEN_STREAM];

		if (!mark && forgotten &&
		    window->trace->threads[thread].stream->number <= forgotten)
			continue;
		chosen[count++] = (struct summed_thread){
			thread,
			mark ? (struct bookmark){ mark->fields[MARK_SEQUENCE],
						  mark->fields[MARK_EVENTS], mark->fields[MARK_NS] }
			     : (struct bookmark){ 0 }
		};
	}
	return count;
}

/* Threads can come and go between two readings. Their numbers are then missing, among those of
 * processes. But so is that of a child that stored nothing, so they count only if the newest thread
 * of the last reading has been overwritten too. */
static uint64_t threads_missed(const struct window *window)
{
	const struct trace *trace = window->trace;
	const struct ledger *ledger = window->ledger;

	if (!ledger->mark_count || trace->files->flags & LUGE_FILE_SNAPSHOT)
		return 0;

	const uint64_t known = ledger->marks[ledger->mark_count - 1].fields[MARK_STREAM];
	uint64_t newest = known;
	uint64_t threads = 0;
	uint64_t processes = 0;

	for (size_t at = 0; at < window->source->thread_count; at++)
		newest = greatest(newest,
				  trace->threads[window->source->threads[at]].stream->number);
	for (size_t at = 0; at < trace->thread_count; at++) {
		const uint64_t number = trace->threads[at].stream->number;

		if (number == known)
			return 0;
		threads += number > known && number <= newest;
	}
	for (size_t at = 0; at < trace->process_count; at++)
		processes += trace->processes[at].ids->number > known &&
			     trace->processes[at].ids->number <= newest;
	return threads ? (newest - known) * threads / least(threads + processes, newest - known) -
				 threads
		       : 0;
}

static void renew_marks(const struct window *window, const struct summed_thread *threads,
			size_t count)
{
	struct ledger *ledger = window->ledger;
	struct ledger_mark *marks = allocate(count + ledger->mark_count, sizeof *marks);
	bool *is_renewed = allocate(ledger->mark_count, sizeof *is_renewed);
	uint64_t *forgotten = &ledger->totals[TOTAL_FORGOTTEN_STREAM];
	size_t kept = count;

	for (size_t at = 0; at < count; at++) {
		const struct ledger_mark *old = mark_of(window, threads[at].thread);
		const struct bookmark now = window->sums->bookmarks[at];

		if (old)
			is_renewed[old - ledger->marks] = true;
		marks[at] = (struct ledger_mark){
			{ window->trace->threads[threads[at].thread].stream->number, now.sequence,
			  now.events, now.ns }
		};
	}
	for (size_t at = 0; at < ledger->mark_count; at++)
		if (!is_renewed[at])
			marks[kept++] = ledger->marks[at];
	qsort(marks + count, kept - count, sizeof *marks, compare_latest_first);
	while (kept > count + MARKS_OF_ABSENT_THREADS) {
		kept--;
		*forgotten = greatest(*forgotten, marks[kept].fields[MARK_STREAM]);
	}
	qsort(marks, kept, sizeof *marks, compare_marks);
	free(ledger->marks);
	free(is_renewed);
	ledger->marks = marks;
	ledger->mark_count = kept;
}

/* As when files are merged, a function is the same in every build of its module. An address is not,
 * and whoever reads may have the symbols of each build. */
static uint64_t function_id(const struct window *window, uint32_t function)
{
	const struct trace_function *own = &window->trace->functions[function];
	uint64_t *id = &window->function_ids[function];

	if (function < FIRST_REAL_FUNCTION)
		return function;
	if (*id)
		return *id;

	const struct trace_module *module = &window->trace->modules[own->module];

	*id = id_of_number(id_of_text(id_of_text(0, module->name), own->symbol), own->duplicates);
	if (symbol_is_address(own->symbol, module->path, own->address)) {
		char *build = module_build_text(module);

		*id = id_of_text(*id, build);
		free(build);
	}
	return *id;
}

static struct ledger_path *current_path(const struct window *window, uint64_t parent,
					uint32_t function)
{
	struct ledger_path *path =
		ledger_path(window->ledger, id_of_number(parent, function_id(window, function)));

	path->is_current = true;
	path->parent = parent;
	path->function = function;
	return path;
}

/* A ledger that goes on for months has the limit that one tree has. */
static struct ledger_path *path_for(const struct window *window, const struct tree_node *node)
{
	uint64_t parent = window->ids[node->parent];

	if (window->ledger->path_count >= TREE_MAX_NODES &&
	    node->function != FUNCTION_OTHER_PATHS &&
	    !ledger_find(window->ledger, id_of_number(parent, function_id(window, node->function))))
		parent = current_path(window, 0, FUNCTION_OTHER_PATHS)->figures[FIGURE_PATH];
	return current_path(window, parent, node->function);
}

static void add_node(const struct window *window, size_t at)
{
	const struct tree_node *node = &window->sums->tree.nodes[at];
	const struct path_extremes *extremes = &window->sums->extremes[at];
	uint64_t *figures = path_for(window, node)->figures;

	window->ids[at] = figures[FIGURE_PATH];
	figures[FIGURE_CALLS] += node->calls;
	figures[FIGURE_UNFINISHED] += node->calls - extremes->exits;
	figures[FIGURE_SELF_NS] += node->self_ns;
	figures[FIGURE_BLOCKED_NS] += node->waits.blocked_ns;
	figures[FIGURE_PREEMPTED_NS] += node->waits.preempted_ns;
	figures[FIGURE_MIN_NS] = least(figures[FIGURE_MIN_NS], extremes->min_ns);
	figures[FIGURE_MAX_NS] = greatest(figures[FIGURE_MAX_NS], extremes->max_ns);
	figures[FIGURE_FLAGS] |=
		(node->coarseness & CALL_COARSE ? PATH_COARSE : 0) |
		(window->trace->functions[node->function].throttled ? PATH_THROTTLED : 0);
}

/* A profile's sums replace the ledger's, and those of events add to them. */
static void add_paths(struct window *window)
{
	struct ledger *ledger = window->ledger;

	for (struct ledger_path *path = ledger->paths; path < ledger->paths + ledger->path_count;
	     path++) {
		path->is_current = false;
		path->earlier_self_ns = path->figures[FIGURE_SELF_NS];
		path->earlier_waited_ns =
			path->figures[FIGURE_BLOCKED_NS] + path->figures[FIGURE_PREEMPTED_NS];
		if (window->trace->is_profile)
			ledger_path_clear(path);
	}
	window->ids = allocate(window->sums->tree.count, sizeof *window->ids);
	window->function_ids =
		allocate(window->trace->function_count, sizeof *window->function_ids);
	for (size_t at = 1; at < window->sums->tree.count; at++)
		add_node(window, at);
}

static uint64_t events_in(const struct path_sums *sums)
{
	uint64_t events = 0;

	for (size_t at = 1; at < sums->tree.count; at++)
		events += sums->tree.nodes[at].calls + sums->extremes[at].exits;
	return events;
}

/* A file at rest gives the same end whenever it is pushed. Whatever the clocks say, a window ends
 * after the one before it, since that order decides which counts. */
static uint64_t end_of(const struct window *window)
{
	const struct trace_file *file = window->trace->files;
	const uint64_t end_ns =
		file->is_live ? date_now()
			      : file->start_unix_ns + greatest(file->last_reading_ns,
							       window->sums->totals.last_ns);

	return greatest(end_ns, greatest(window->since_ns, file->start_unix_ns) + 1);
}

static void add_totals(const struct window *window, uint64_t events)
{
	const struct trace_file *file = window->trace->files;
	const struct path_sums *sums = window->sums;
	const struct {
		enum total total;
		uint64_t more;
	} counts[] = {
		{ TOTAL_EVENTS, events },
		{ TOTAL_TRACED_NS, sums->tree.nodes->total_ns },
		{ TOTAL_UNPLACED_NS, sums->totals.unplaced_ns },
		{ TOTAL_ESTIMATED_NS, sums->totals.estimated_ns },
		{ TOTAL_LATE_TICKS, sums->totals.late_ticks },
		{ TOTAL_BLOCKS_READ, sums->blocks_read },
		{ TOTAL_BLOCKS_MISSED, sums->blocks_missed },
	};
	uint64_t *totals = window->ledger->totals;

	for (size_t at = 0; at < sizeof counts / sizeof *counts; at++)
		totals[counts[at].total] =
			counts[at].more +
			(window->trace->is_profile ? 0 : totals[counts[at].total]);
	totals[TOTAL_RUN] = run_id_of(window->trace);
	totals[TOTAL_STARTED_NS] = file->start_unix_ns;
	totals[TOTAL_ENDED_NS] = end_of(window);
	totals[TOTAL_LOST] = greatest(totals[TOTAL_LOST], file->lost);
	totals[TOTAL_LONGEST_LATE_NS] =
		greatest(totals[TOTAL_LONGEST_LATE_NS], sums->totals.longest_late_ns);
	totals[TOTAL_RESOLUTION_NS] = file->resolution_ns;
	totals[TOTAL_EVENT_COST_PS] = file->event_cost_ps;
	totals[TOTAL_HAS_WAITS] = (file->flags & LUGE_FILE_WAITS) != 0;
}

/* Returns whether they have changed. */
static bool renew_labels(struct ledger *ledger, const struct source *source)
{
	struct buffer old = ledger->labels;

	ledger->labels = (struct buffer){ 0 };
	source_put_labels(&ledger->labels, source);

	const bool differs = old.size && (old.size != ledger->labels.size ||
					  memcmp(old.bytes, ledger->labels.bytes, old.size) != 0);

	buffer_free(&old);
	return differs;
}

static bool has_news(const struct window *window, uint64_t events)
{
	const uint64_t *totals = window->ledger->totals;
	const uint64_t traced_ns = window->sums->tree.nodes->total_ns;
	const bool has_lost_more = window->trace->files->lost > totals[TOTAL_LOST];

	if (!window->trace->is_profile)
		return renew_labels(window->ledger, window->source) || events || traced_ns ||
		       has_lost_more;
	return events >= totals[TOTAL_EVENTS] &&
	       (renew_labels(window->ledger, window->source) || events > totals[TOTAL_EVENTS] ||
		traced_ns != totals[TOTAL_TRACED_NS] || has_lost_more);
}

struct window window_read(struct walker *walker, const struct source *source, struct ledger *ledger)
{
	struct window window = { .trace = walker->trace,
				 .source = source,
				 .ledger = ledger,
				 .since_ns = ledger->totals[TOTAL_ENDED_NS] };
	struct summed_thread *threads = allocate(source->thread_count, sizeof *threads);
	const size_t count = choose_threads(&window, threads);
	struct read_error error;

	window.sums = path_sums_build(walker, threads, count, &error);
	if (!window.sums)
		fail_with_error(&error);
	window.sums->blocks_missed += threads_missed(&window);

	const uint64_t events = events_in(window.sums);

	window.has_news = has_news(&window, events);
	if (window.has_news || (window.trace->is_profile && events == ledger->totals[TOTAL_EVENTS]))
		add_paths(&window);
	if (window.has_news) {
		add_totals(&window, events);
		if (!window.trace->is_profile)
			renew_marks(&window, threads, count);
	}
	free(threads);
	return window;
}

void window_free(struct window *window)
{
	path_sums_free(window->sums);
	free(window->ids);
	free(window->function_ids);
}
