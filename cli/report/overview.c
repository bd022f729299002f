#include "cli/report/report.h"

#include "cli/core/memory.h"
#include "cli/core/text.h"
#include "cli/report/ranking.h"
#include "cli/report/waiting.h"
#include "reader/base/order.h"

#include <inttypes.h>
#include <stdlib.h>

enum { THREADS_SHOWN = 10, FRAMES_SHOWN = 4, FRAME_WIDTH = 40 };

static bool is_active(const struct thread_stats *thread)
{
	return thread->totals.events || thread->totals.traced_ns;
}

static void print_json_heading(const struct report *report)
{
	const struct walk_totals *totals = &report->stats->totals;
	const char *separator = "";
	const struct trace *trace = report->trace;

	printf("\"events\": %" PRIu64 ", \"lost\": %" PRIu64 ", \"paused_ns\": %" PRIu64,
	       totals->events, trace->lost, totals->paused_ns);
	printf(", \"waits\": %s, \"unplaced_wait_ns\": %" PRIu64
	       ", \"estimated_preempted_ns\": %" PRIu64,
	       trace->lacks_waits ? "false" : "true", totals->unplaced_ns, totals->estimated_ns);
	if (report->stats->has_coarse)
		printf(", \"resolution_ns\": %u, \"late_ticks\": %" PRIu64
		       ", \"longest_late_ns\": %" PRIu64,
		       trace->resolution_ns, totals->late_ticks, totals->longest_late_ns);
	fputs(",\n\"warnings\": [", stdout);
	for (size_t at = 0; at < trace->warning_count; at++, separator = ", ") {
		fputs(separator, stdout);
		json_print_text(stdout, trace->warnings[at]);
	}
	for (size_t file = 0; file < trace->file_count; file++) {
		char *damage = input_damage(report->input, file);

		if (damage) {
			fputs(separator, stdout);
			json_print_text(stdout, damage);
			separator = ", ";
		}
		free(damage);
	}
	putchar(']');
}

void report_heading(const struct report *report)
{
	const struct trace *trace = report->trace;
	const struct stats *stats = report->stats;

	progress_clear();
	if (report->is_json) {
		print_json_heading(report);
		return;
	}
	fputs(terminal_style(STYLE_BOLD), stdout);
	print_name(trace->process_count && *trace->processes->command ? trace->processes->command
								      : trace->files->path,
		   terminal_width() ? terminal_width() : 200);
	printf("%s\n%s call%s to %s function%s, %s traced", terminal_style(STYLE_PLAIN),
	       show_count(stats->calls).text, plural(stats->calls),
	       show_count(stats->function_count).text, plural(stats->function_count),
	       show_duration(stats->totals.traced_ns).text);
	if (trace->file_count > 1)
		printf(", in %zu traces", trace->file_count);
	else if (!trace->is_profile)
		printf(" between %s and %s", show_duration(stats->totals.first_ns).text,
		       show_duration(stats->totals.last_ns).text);
	if (trace->lost)
		printf("; %s%s events lost%s", terminal_style(STYLE_RED),
		       show_count(trace->lost).text, terminal_style(STYLE_PLAIN));
	putchar('\n');
	if (waits_matter(stats->totals.waits, stats->totals.traced_ns)) {
		fputs("of that ", stdout);
		print_waits(stats->totals.waits);
		puts(report_is_by_cpu(report) ? ", which % leaves out"
					      : "; --sort cpu leaves it out");
	}
	note_unsure_waits(stats->totals.unplaced_ns, stats->totals.estimated_ns,
			  stats->totals.traced_ns);
	if (stats->totals.paused_ns)
		print_note("without the %s that the runtime paused threads for",
			   show_duration(stats->totals.paused_ns).text);
	if (stats->totals.late_ticks)
		print_note("%s tick%s came late, by %s at most: that time may have gone to the "
			   "wrong calls",
			   show_count(stats->totals.late_ticks).text,
			   plural(stats->totals.late_ticks),
			   show_duration(stats->totals.longest_late_ns).text);
	putchar('\n');
}

static void print_json_threads(const struct report *report)
{
	const char *separator = "";

	fputs(",\n\"threads\": [", stdout);
	for (size_t at = 0; at < report->trace->thread_count; at++) {
		const struct trace_thread *thread = &report->trace->threads[at];
		const struct thread_stats *stats = &report->stats->threads[at];

		if (!is_active(stats))
			continue;
		printf("%s\n  {\"pid\": %u, \"tid\": %u, \"name\": ", separator, thread->pid,
		       thread->tid);
		json_print_text(stdout, thread->name);
		json_print_waits(stats->totals.traced_ns,
				 waits_within(stats->totals.waits, stats->totals.traced_ns));
		printf(", \"events\": %" PRIu64 ", \"traced_ns\": %" PRIu64 ", \"ended_in\": [",
		       stats->totals.events, stats->totals.traced_ns);
		for (size_t frame = 0; frame < least(stats->open_depth, STATS_OPEN_CALLS);
		     frame++) {
			fputs(frame ? ", " : "", stdout);
			json_print_text(stdout, function_name(report->trace, stats->open[frame]));
		}
		fputs("]}", stdout);
		separator = ",";
	}
	putchar(']');
}

static char *describe_thread(const struct trace *trace, const struct trace_thread *thread,
			     const struct thread_stats *stats)
{
	char *text = format_text("%s", *thread->name ? thread->name : "-");

	for (size_t frame = 0; frame < least(stats->open_depth, FRAMES_SHOWN + 1); frame++) {
		char *name = frame < FRAMES_SHOWN
				     ? fit_function(trace, stats->open[frame], FRAME_WIDTH)
				     : format_text("...");
		char *longer = format_text("%s%s%s", text, frame ? " <- " : ", last in ", name);

		free(name);
		free(text);
		text = longer;
	}
	return text;
}

void report_threads(const struct report *report)
{
	static const struct column columns[] = {
		{ "Traced", 0 }, { "Events", 2 }, { "Pid", 1 }, { "Tid", 0 }, { 0 }
	};
	const struct trace *trace = report->trace;

	if (report->is_json) {
		print_json_threads(report);
		return;
	}

	struct table table = { .columns = columns, .name_title = "Thread" };
	struct ranking *ranks = allocate(trace->thread_count, sizeof *ranks);
	size_t count = 0;

	/* Threads with open calls rank above all others: after a crash, they matter most. */
	for (size_t at = 0; at < trace->thread_count; at++) {
		const struct thread_stats *stats = &report->stats->threads[at];

		if (is_active(stats))
			ranks[count++] = (struct ranking){
				stats->totals.traced_ns + (stats->open_depth ? LATEST_NS : 0), at
			};
	}
	rank(ranks, count);

	const size_t shown = report->limit == SIZE_MAX ? count : least(count, THREADS_SHOWN);

	if (count > 1 || ranks->figure >= LATEST_NS) {
		char **descriptions = (char **)allocate(shown, sizeof *descriptions);

		for (size_t at = 0; at < shown; at++) {
			const struct trace_thread *thread = &trace->threads[ranks[at].item];
			const struct thread_stats *stats = &report->stats->threads[ranks[at].item];
			char *description = describe_thread(trace, thread, stats);
			struct row *row = table_add(&table, description);

			descriptions[at] = description;
			row->cells[0] = show_duration(stats->totals.traced_ns);
			row->cells[1] = show_count(stats->totals.events);
			snprintf(row->cells[2].text, sizeof row->cells[2].text, "%u", thread->pid);
			snprintf(row->cells[3].text, sizeof row->cells[3].text, "%u", thread->tid);
		}
		putchar('\n');
		table_print(&table);
		note_limit(shown, count, "thread");
		for (size_t at = 0; at < shown; at++)
			free(descriptions[at]);
		free((void *)descriptions);
	}
	free(ranks);
}
