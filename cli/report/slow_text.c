#include "cli/report/slow.h"

#include "cli/core/memory.h"
#include "cli/core/text.h"
#include "cli/input/values.h"
#include "cli/report/branches.h"
#include "cli/report/points.h"
#include "cli/report/ranking.h"
#include "cli/report/waiting.h"
#include "common/segments.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { TREE_ROWS = 20, MARKS_SHOWN = 10, VALUES_SHOWN = 5, THROTTLED_SHOWN = 4, NAME_WIDTH = 60 };

static void print_thread(const struct trace_thread *thread)
{
	printf("thread %u", thread->tid);
	if (*thread->name) {
		fputs(" (", stdout);
		text_print(stdout, thread->name);
		putchar(')');
	}
}

/* Of the call's own start and end. */
static uint64_t resolution_of(const struct trace *trace, const struct slow_call *slow)
{
	return total_resolution(trace, slow->call.flags);
}

static void print_stack(const struct trace *trace, const struct other_thread *other)
{
	for (size_t frame = 0; frame < frames_of(other); frame++) {
		fputs(frame ? " <- " : "", stdout);
		print_function(trace, other->functions[frame], NAME_WIDTH / 2);
	}
	fputs(other->depth > OTHER_THREAD_FRAMES ? " <- ..." : "", stdout);
}

static void print_values(const struct trace *trace, const struct call_values *values)
{
	char *text = values_text(trace, values->items, values->count);

	puts(text);
	free(text);
}

/* Of the longest callees that have any. */
static void print_callee_values(const struct trace *trace, const struct slow_call *slow)
{
	struct ranking *ranks = allocate(slow->tree.count, sizeof *ranks);
	size_t count = 0;

	for (size_t node = 2; node < slow->tree.count; node++)
		if (slow->nodes[node].longest.values.count)
			ranks[count++] =
				(struct ranking){ slow->nodes[node].longest.duration_ns, node };
	rank(ranks, count);
	for (size_t at = 0; at < count && at < VALUES_SHOWN; at++) {
		const struct tree_node *node = &slow->tree.nodes[ranks[at].item];

		fputs(node->calls > 1 ? "  the longest " : "  ", stdout);
		print_function(trace, node->function, NAME_WIDTH / 2);
		printf(" took %s: ", show_coarse_duration(ranks[at].figure,
							  total_resolution(trace, node->coarseness))
					     .text);
		print_values(trace, &slow->nodes[ranks[at].item].longest.values);
	}
	if (count > VALUES_SHOWN)
		print_note("  %s more paths have values; --json has all",
			   show_count(count - VALUES_SHOWN).text);
	free(ranks);
}

static void print_holders(const struct trace *trace, const struct slow_call *slow)
{
	for (size_t at = 0; at < slow->lock_wait_count; at++) {
		const struct lock_wait *wait = &slow->lock_waits[at];

		if (!wait->holder_tid)
			continue;
		fputs("  ", stdout);
		print_function(trace, slow->tree.nodes[wait->node].function, NAME_WIDTH / 2);
		fputs(wait->was_released ? " was let go by " : " waited for a mutex held by ",
		      stdout);
		if (wait->holder.thread == NO_THREAD)
			printf("thread %u", wait->holder_tid);
		else
			print_thread(&trace->threads[wait->holder.thread]);
		fputs(wait->holder.depth ? ", which was in " : "", stdout);
		print_stack(trace, &wait->holder);
		putchar('\n');
	}
}

static void print_surroundings(const struct trace *trace, const struct slow_call *slow)
{
	for (size_t at = 0; at < slow->mark_count && at < MARKS_SHOWN; at++) {
		printf("  after %s: ",
		       show_coarse_duration(slow->marks[at].ns - slow->call.start_ns,
					    resolution_of(trace, slow))
			       .text);
		point_print(trace, &slow->marks[at]);
		putchar('\n');
	}
	if (slow->marks_seen > MARKS_SHOWN)
		print_note("  and %s more", show_count(slow->marks_seen - MARKS_SHOWN).text);
	for (size_t at = 0; at < slow->other_count && !slow->others[at].is_idle; at++) {
		const struct other_thread *other = &slow->others[at];

		fputs("  meanwhile ", stdout);
		print_thread(&trace->threads[other->thread]);
		printf(" spent %s in ",
		       show_coarse_duration(other->ns,
					    slow->tree.has_coarse ? trace->resolution_ns : 0)
			       .text);
		print_stack(trace, other);
		puts(2 * other->blocked_ns > slow->call.duration_ns ? ", mostly blocked" : "");
	}
	if (slow->idle_count)
		print_note("  %s other thread%s idle", show_count(slow->idle_count).text,
			   slow->idle_count == 1 ? " was" : "s were");
}

static void print_history(const struct slow_call *slow)
{
	const struct listed_call *listed = slow->listed;
	const uint32_t how = slow->call.flags;

	if (slow->paused_ns)
		print_note("without the %s that the runtime paused it for",
			   show_duration(slow->paused_ns).text);
	if (slow->late_ns)
		print_note("ticks came late by %s in all: that time may have gone to the wrong "
			   "callees",
			   show_duration(slow->late_ns).text);
	note_unsure_waits(slow->unplaced_ns, slow->estimated_ns, slow->call.duration_ns);
	if (how & CALL_NO_ENTRY)
		print_note(how & CALL_TRUE_START
				   ? "its early history was overwritten, and counts as self time"
				   : "it began before the events do, so it took longer than this");
	if (!listed)
		return;
	if (listed->flags & LUGE_SLOW_RUNNING && how & CALL_OPEN)
		print_note("it was still running when last seen");
	if (listed->flags & LUGE_SLOW_SUSPENDED)
		print_note("%s history went to a 'luge record -p', and counts as self time here",
			   listed->history == HISTORY_NONE ? "its" : "some of its");
	else if (listed->history == HISTORY_NONE)
		print_note("its history was not kept");
	else if (listed->history == HISTORY_PARTIAL)
		print_note("some of its history was not kept, and counts as self time");
}

static void print_throttled(const struct trace *trace, const struct slow_call *slow)
{
	if (!slow->throttled_count || (slow->listed && slow->listed->history == HISTORY_NONE))
		return;
	printf("%sthe cause may be hidden in self time: the budget had throttled ",
	       terminal_style(STYLE_DIM));
	for (size_t at = 0; at < slow->throttled_count && at < THROTTLED_SHOWN; at++) {
		fputs(at ? ", " : "", stdout);
		print_function(trace, slow->throttled[at], NAME_WIDTH / 2);
	}
	printf("%s%s\n", slow->throttled_count > THROTTLED_SHOWN ? " and others" : "",
	       terminal_style(STYLE_PLAIN));
}

/* Returns whether a row is marked as throttled. */
static bool print_call(const struct trace *trace, const struct slow_call *slow, size_t number)
{
	const struct trace_call *call = &slow->call;
	struct table table = { .columns = time_columns, .name_title = "Function" };
	const struct branches branches = {
		.trace = trace, .tree = &slow->tree, .limit = TREE_ROWS, .fill = fill_times
	};
	const size_t paths = branches_draw(&branches, &table);
	bool is_marked = false;

	for (size_t at = 0; at < table.count; at++)
		is_marked |= table.rows[at].mark != NULL;
	printf("\n%s#%zu  %s%s  at %s s in ", terminal_style(STYLE_BOLD), number,
	       show_coarse_duration(call->duration_ns, resolution_of(trace, slow)).text,
	       terminal_style(STYLE_PLAIN),
	       show_coarse_instant(call->start_ns, resolution_of(trace, slow)).text);
	if (slow->thread == NO_THREAD)
		printf("thread %u", slow->tid);
	else
		print_thread(&trace->threads[slow->thread]);
	if (call->flags & CALL_HAS_ARGUMENT)
		printf(", argument %" PRIu64 " (0x%" PRIx64 ")", call->argument, call->argument);
	fputs(call->flags & (CALL_LEFT | CALL_OPEN) ? ", unfinished" : "", stdout);
	if (waits_matter(slow->tree.nodes->waits, slow->tree.nodes->total_ns)) {
		fputs(": ", stdout);
		print_waits(slow->tree.nodes->waits);
	}
	putchar('\n');
	if (slow->tree.count > 1 && slow->nodes[1].longest.values.count)
		print_values(trace, &slow->nodes[1].longest.values);
	table_print(&table);
	if (paths > TREE_ROWS)
		print_note("%s more paths; --json has all", show_count(paths - TREE_ROWS).text);
	print_history(slow);
	print_throttled(trace, slow);
	print_callee_values(trace, slow);
	print_holders(trace, slow);
	print_surroundings(trace, slow);
	return is_marked;
}

void slow_print_text(const struct trace *trace, const struct slow_calls *slow, const char *glob)
{
	bool is_marked = false;
	bool has_coarse = false;
	bool lacks_switches = false;

	if (!slow->count)
		return;
	printf("The slowest %zu of %s call%s of ", slow->count, show_count(slow->seen).text,
	       plural(slow->seen));
	print_name(glob, NAME_WIDTH);
	putchar('\n');
	for (size_t at = 0; at < slow->count; at++) {
		is_marked |= print_call(trace, &slow->calls[at], at + 1);
		has_coarse |= slow->calls[at].tree.has_coarse;
		lacks_switches |= trace->files[slow->calls[at].file].lacks_switches;
	}
	if (is_marked || has_coarse || lacks_switches)
		putchar('\n');
	if (has_coarse)
		note_coarse(trace->resolution_ns);
	if (is_marked)
		print_note(THROTTLED_NOTE);
	if (lacks_switches)
		print_note(
			"the budget's oldest decisions were not kept: it may have throttled more");
}
