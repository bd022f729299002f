#include "cli/view/catalogue.h"

#include "cli/core/memory.h"
#include "cli/export/flame.h"
#include "cli/view/excerpt.h"
#include "cli/view/json.h"
#include "common/path.h"
#include "common/segments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
	MOST_FUNCTION_BYTES = 4000000,
	WHOLE_NAME_BYTES = 2500000, /* past this, functions have only their short names */
	LABEL_WIDTH = 60,
};

struct catalogue {
	FILE *json;
	const struct subject *subject;
	const struct trace *trace;
	struct labels labels;
	bool *is_written; /* by label */
	bool *has_run;
};

static void write_place(const struct catalogue *catalogue, uint32_t function)
{
	const struct source_line source = function_source(catalogue->trace, function);
	char *place = source.file
			      ? format_text("%s:%u", base_name(source.file), source.line)
			      : format_text("%s", trace_module_name(catalogue->trace, function));

	write_text(catalogue->json, "place", place);
	free(place);
}

static void write_label(struct catalogue *catalogue, uint32_t label, bool is_tiny)
{
	FILE *json = catalogue->json;
	const struct trace *trace = catalogue->trace;

	if (catalogue->is_written[label])
		return;

	char *name = label_whole(&catalogue->labels, label);
	char *brief = label_shorten(&catalogue->labels, name, LABEL_WIDTH);
	const bool is_whole = ftell(json) < WHOLE_NAME_BYTES;

	catalogue->is_written[label] = true;
	fputs(",\n{", json);
	write_text(json, "name", is_whole ? name : brief);
	if (is_whole && strcmp(name, brief))
		write_text(json, "label", brief);
	write_number(json, "colour", flame_colour(label_name(trace, label)));
	write_number(json, "id", label);
	if (is_tiny)
		write_number(json, "tiny", true);
	if (label == FUNCTION_OTHER_PATHS || label >= trace->function_count) {
		fputs("\"unlisted\":true}", json);
	} else {
		write_place(catalogue, label);
		fprintf(json, "\"throttled\":%s}",
			trace->functions[label].throttled ? "true" : "false");
	}
	free(brief);
	free(name);
}

static int longest_total_first(const void *first, const void *second)
{
	const struct function_stats *a = first, *b = second;

	return a->total_ns != b->total_ns ? order_of(b->total_ns, a->total_ns)
					  : order_of(a->function, b->function);
}

static bool is_selected(const struct catalogue *catalogue, const struct listed_call *listed)
{
	const struct input *input = catalogue->subject->input;
	struct window window = window_selected(input, ALL_TIME);

	window.from_ns = greatest(window.from_ns, catalogue->trace->files[listed->file].since_ns);
	return catalogue->subject->has_timeline && walker_selects_listed(input->walker, listed) &&
	       window_meets(window, listed->start_ns, listed->end_ns) &&
	       listed->end_ns - listed->start_ns >= input->selection.min_duration_ns &&
	       (!input->functions.count || catalogue->has_run[listed->function]);
}

static size_t write_functions(struct catalogue *catalogue)
{
	const struct trace *trace = catalogue->trace;
	struct stats *stats = catalogue->subject->stats;
	size_t left_out = 0;

	fputs("\"functions\":[{\"name\":\"[other functions]\",\"colour\":0,\"id\":-1,"
	      "\"unlisted\":true}",
	      catalogue->json);
	write_label(catalogue, FUNCTION_OTHER_PATHS, false);
	write_label(catalogue, pause_label(trace), false);
	write_label(catalogue, outside_label(trace), false);
	qsort(stats->functions, stats->function_count, sizeof *stats->functions,
	      longest_total_first);
	for (size_t at = 0; at < stats->function_count; at++) {
		const struct function_stats *function = &stats->functions[at];

		catalogue->has_run[function->function] = true;
		if (ftell(catalogue->json) < MOST_FUNCTION_BYTES)
			write_label(catalogue, function->function,
				    stats_too_short(trace, stats, function));
		else
			left_out++;
	}
	for (size_t at = 0; at < trace->listed_count; at++)
		if (is_selected(catalogue, &trace->listed_calls[at]))
			write_label(catalogue, trace->listed_calls[at].function, false);
	fputs("],\n", catalogue->json);
	write_number(catalogue->json, "pause_id", pause_label(trace));
	return left_out;
}

static void write_incidents(const struct catalogue *catalogue)
{
	static const char *const histories[] = { [HISTORY_NONE] = "none",
						 [HISTORY_PARTIAL] = "partial",
						 [HISTORY_WHOLE] = "whole" };
	FILE *json = catalogue->json;
	size_t count = 0;

	fputs("\"incidents\":[", json);
	for (size_t at = 0; at < catalogue->trace->listed_count; at++) {
		const struct listed_call *listed = &catalogue->trace->listed_calls[at];

		if (!is_selected(catalogue, listed))
			continue;
		fputs(count++ ? ",\n{" : "{", json);
		write_number(json, "fn", listed->function);
		write_number(json, "thread", listed->thread);
		write_number(json, "tid", listed->tid);
		write_number(json, "start", listed->start_ns);
		write_number(json, "end", listed->end_ns);
		write_number(json, "running", listed->flags & LUGE_SLOW_RUNNING);
		fprintf(json, "\"history\":\"%s\"}", histories[listed->history]);
	}
	fputs("],\n", json);
}

static void write_paths(FILE *json, const struct tree *tree)
{
	struct buffer paths = { 0 };

	put_varint(&paths, tree->count);
	for (size_t node = 1; node < tree->count; node++) {
		put_varint(&paths, node - tree->nodes[node].parent);
		put_varint(&paths, tree->nodes[node].function);
	}
	write_packed(json, "paths", &paths);
	buffer_free(&paths);
}

static void write_threads(FILE *json, const struct subject *subject)
{
	const struct timeline *timeline = &subject->timeline;
	struct buffer gaps = { 0 };

	fputs("\"threads\":[", json);
	for (size_t at = 0; at < timeline->track_count; at++) {
		const struct track *track = &timeline->tracks[at];
		const struct trace_thread *thread = &subject->trace->threads[track->thread];

		fputs(at ? ",\n{" : "{", json);
		write_text(json, "name", thread->name);
		write_number(json, "id", track->thread);
		write_number(json, "pid", thread->pid);
		write_number(json, "tid", thread->tid);
		write_number(json, "traced_ns",
			     subject->stats->threads[track->thread].totals.traced_ns);
		fprintf(json, "\"depth\":%zu}", track->lanes[LANE_CALLS].depth);
		encode_gaps(timeline, track, &gaps);
	}
	fputs("],\n", json);
	write_packed(json, "gaps", &gaps);
	buffer_free(&gaps);
}

size_t write_catalogue(FILE *json, const struct subject *subject)
{
	const size_t count = label_count(subject->trace);
	struct catalogue catalogue = { json,
				       subject,
				       subject->trace,
				       { .trace = subject->trace },
				       allocate(count, sizeof(bool)),
				       allocate(count, sizeof(bool)) };
	const size_t left_out = write_functions(&catalogue);

	write_incidents(&catalogue);
	write_paths(json, subject->tree);
	write_threads(json, subject);
	labels_free(&catalogue.labels);
	free(catalogue.is_written);
	free(catalogue.has_run);
	return left_out;
}
