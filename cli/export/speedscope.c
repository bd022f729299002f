/* speedscope's JSON: an evented profile for each thread, or one sampled profile of call paths. The
 * table of frames comes last, once it is known which were used. */
#include "cli/core/memory.h"
#include "cli/core/output.h"
#include "cli/core/text.h"
#include "cli/export/export.h"
#include "cli/export/identities.h"
#include "cli/export/slices.h"

#include <inttypes.h>
#include <stdlib.h>

struct speedscope {
	FILE *out;
	struct labels labels;
	uint32_t *frame_numbers; /* by label, from 1 */
	uint32_t *frame_labels;
	uint32_t frame_count;
	size_t profile_count;
	const struct identity *unannounced; /* the current thread, until its first event */
	uint64_t last_ns;
};

static struct speedscope start(FILE *out, const struct trace *trace)
{
	return (struct speedscope){ .out = out,
				    .labels = { .trace = trace },
				    .frame_numbers = allocate(label_count(trace), sizeof(uint32_t)),
				    .frame_labels =
					    allocate(label_count(trace), sizeof(uint32_t)) };
}

static uint32_t frame_of(struct speedscope *scope, uint32_t label)
{
	if (!scope->frame_numbers[label]) {
		scope->frame_labels[scope->frame_count] = label;
		scope->frame_numbers[label] = ++scope->frame_count;
	}
	return scope->frame_numbers[label] - 1;
}

static void open_profile(struct speedscope *scope, const char *type, const char *name,
			 const char *unit, uint64_t start_value)
{
	fprintf(scope->out, "%s\n{\"type\":\"%s\",\"unit\":\"%s\",\"startValue\":%" PRIu64,
		scope->profile_count++ ? "," : "{\"profiles\":[", type, unit, start_value);
	fputs(",\"name\":", scope->out);
	json_print_text(scope->out, name);
}

static void close_profile(const struct speedscope *scope, uint64_t end_value)
{
	fprintf(scope->out, "\n],\"endValue\":%" PRIu64 "}", end_value);
}

static void write_frames(struct speedscope *scope)
{
	FILE *out = scope->out;
	char *title = trace_title(scope->labels.trace);

	fputs("],\n\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
	      "\"exporter\":\"luge " LUGE_VERSION "\",\"name\":",
	      out);
	json_print_text(out, title);
	free(title);
	fputs(",\"shared\":{\"frames\":[", out);
	for (uint32_t at = 0; at < scope->frame_count; at++) {
		const uint32_t label = scope->frame_labels[at];
		const struct source_line source = label_source(scope->labels.trace, label);

		fputs(at ? ",\n{\"name\":" : "\n{\"name\":", out);
		json_print_text(out, label_text(&scope->labels, label));
		if (source.file) {
			fprintf(out, ",\"line\":%u,\"file\":", source.line);
			json_print_text(out, source.file);
		}
		putc('}', out);
	}
	fputs("\n]}}\n", out);
}

static void finish(struct speedscope *scope)
{
	if (scope->profile_count)
		write_frames(scope);
	labels_free(&scope->labels);
	free(scope->frame_numbers);
	free(scope->frame_labels);
}

static void write_event(struct speedscope *scope, char type, uint32_t label, uint64_t ns)
{
	const struct identity *thread = scope->unannounced;

	if (thread) {
		char *name = format_text("%s (%" PRIu32 ")", thread->thread_name, thread->tid);

		open_profile(scope, "evented", name, "nanoseconds", ns);
		free(name);
		scope->unannounced = NULL;
	}
	fprintf(scope->out, "%s\n{\"type\":\"%c\",\"frame\":%" PRIu32 ",\"at\":%" PRIu64 "}",
		thread ? ",\"events\":[" : ",", type, frame_of(scope, label), ns);
	scope->last_ns = ns;
}

static void begin_slice(void *scope, const struct trace_call *call, size_t depth)
{
	(void)depth;
	write_event(scope, 'O', call->function, call->start_ns);
}

/* The format has no place for values. */
static void end_slice(void *scope, const struct trace_call *call, size_t depth,
		      const struct call_values *values)
{
	(void)values;
	(void)depth;
	write_event(scope, 'C', call->function, call->end_ns);
}

bool export_speedscope(FILE *out, struct input *input)
{
	const struct trace *trace = input->trace;
	struct speedscope scope = start(out, trace);
	const struct slice_visitor visitor = { &scope, out, begin_slice, end_slice, NULL, NULL };
	struct identity *identities = identities_assign(input);

	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		scope.unannounced = &identities[thread];
		slices_walk(input, thread, &visitor);
		if (!scope.unannounced)
			close_profile(&scope, scope.last_ns);
	}
	identities_free(identities, trace);
	finish(&scope);
	return scope.profile_count;
}

void export_speedscope_paths(FILE *out, const struct paths *paths, enum weight weight)
{
	struct speedscope scope = start(out, paths->trace);
	uint32_t labels[TREE_MAX_DEPTH];
	const char *comma = "";
	uint64_t total = 0;

	open_profile(&scope, "sampled", weight_kinds[weight].title, weight_kinds[weight].unit, 0);
	fputs(",\"samples\":[", out);
	for (uint32_t node = 0; (node = tree_next(&paths->tree, node));) {
		if (!path_weight(paths, node, weight))
			continue;

		const size_t length = path_labels(paths, node, labels);

		fprintf(out, "%s\n[", comma);
		for (size_t at = 0; at < length; at++)
			fprintf(out, "%s%" PRIu32, at ? "," : "", frame_of(&scope, labels[at]));
		putc(']', out);
		output_check(out);
		comma = ",";
	}
	fputs("\n],\"weights\":[", out);
	for (uint32_t node = 0; (node = tree_next(&paths->tree, node));) {
		const uint64_t value = path_weight(paths, node, weight);

		if (value)
			fprintf(out, "%s%" PRIu64, total ? "," : "", value);
		total += value;
	}
	close_profile(&scope, total);
	finish(&scope);
}
