/* Every part of the page has a limit on its size, and the timeline's slices get what is left.
 * Lists that are long and all numbers are varints in base64; page/trace.js reads them. */
#include "cli/view/page.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/text.h"
#include "cli/export/flame.h"
#include "cli/export/protobuf.h"
#include "cli/view/timeline.h"
#include "common/path.h"
#include "reader/base/quantity.h"
#include "reader/queries/heap.h"
#include "reader/queries/stats.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Made by the build from the files in page/. */
extern const char page_style[], page_body[], page_script[];

enum {
	MOST_DATA_BYTES = 19500000,
	MOST_FUNCTION_BYTES = 6000000,
	WHOLE_NAME_BYTES = 3000000, /* past this, functions have only their short names */
	MOST_FRAMES = 100000,
	MOST_NOTES = 20,
	LONGEST_TEXT = 2000,
	LABEL_WIDTH = 60,
};

struct page {
	FILE *json;
	const struct trace *trace;
	struct labels labels;
	struct stats *stats;
	struct paths paths;
	struct timeline timeline;
	bool has_timeline;
	uint32_t *rows; /* by label: its index in "functions", or 0 if there was no room for it */
	uint32_t row_count;
	size_t functions_left_out;
};

/* Each member is followed by a comma, so objects end with one that is written by hand. */
static void write_number(FILE *json, const char *key, uint64_t value)
{
	fprintf(json, "\"%s\":%" PRIu64 ",", key, value);
}

static void write_visible(FILE *json, const char *text)
{
	char *visible = text_visible(text, strnlen(text, LONGEST_TEXT));

	json_print_text(json, visible);
	free(visible);
}

static void write_text(FILE *json, const char *key, const char *text)
{
	fprintf(json, "\"%s\":", key);
	write_visible(json, text);
	putc(',', json);
}

static void write_base64(FILE *json, const struct buffer *buffer)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	unsigned bits = 0, count = 0;

	putc('"', json);
	for (size_t at = 0; at < buffer->size; at++) {
		bits = bits << 8 | buffer->bytes[at];
		for (count += 8; count >= 6; count -= 6)
			putc(digits[bits >> (count - 6) & 63], json);
	}
	if (count)
		putc(digits[bits << (6 - count) & 63], json);
	putc('"', json);
}

static void write_place(const struct page *page, uint32_t function)
{
	const struct source_line source = function_source(page->trace, function);
	char *place = source.file ? format_text("%s:%u", base_name(source.file), source.line)
				  : format_text("%s", trace_module_name(page->trace, function));

	write_text(page->json, "place", place);
	free(place);
}

static void open_function(struct page *page, uint32_t label)
{
	char *name = label_whole(&page->labels, label);
	char *brief = label_shorten(&page->labels, name, LABEL_WIDTH);
	const bool is_whole = ftell(page->json) < WHOLE_NAME_BYTES;

	page->rows[label] = page->row_count++;
	fputs(",\n{", page->json);
	write_text(page->json, "name", is_whole ? name : brief);
	if (is_whole && strcmp(name, brief))
		write_text(page->json, "label", brief);
	write_number(page->json, "colour", flame_colour(label_name(page->trace, label)));
	free(brief);
	free(name);
}

static void write_function(struct page *page, const struct function_stats *stats,
			   const struct heap_use *heap)
{
	FILE *json = page->json;
	const uint32_t function = stats->function;

	open_function(page, function);
	write_place(page, function);
	write_number(json, "calls", stats->calls);
	write_number(json, "unfinished", stats->unfinished);
	write_number(json, "self_ns", stats->self_ns);
	write_number(json, "total_ns", stats->total_ns);
	if (!page->trace->has_llvm_profile)
		write_number(json, "max_ns", stats->max_ns);
	if (stats->coarseness & CALL_COARSE)
		write_number(json, "coarse", true);
	if (stats->coarseness & CALL_COARSE_CALLEE)
		write_number(json, "coarse_callee", true);
	if (stats_too_short(page->trace, page->stats, stats))
		write_number(json, "tiny", true);
	if (page->stats->has_percentiles) {
		write_number(json, "p50_ns", stats->p50_ns);
		write_number(json, "p99_ns", stats->p99_ns);
	}
	if (page->paths.tree.heap) {
		write_number(json, "allocations", heap->count);
		write_number(json, "allocated_bytes", heap->bytes);
	}
	if (page->has_timeline && page->timeline.longest[function].duration_ns) {
		const struct longest_call *call = &page->timeline.longest[function];

		fprintf(json, "\"slowest\":[%zu,%zu,%" PRIu64 ",%" PRIu64 "],", call->track,
			call->depth, call->start_ns, call->end_ns);
	}
	fprintf(json, "\"throttled\":%s}",
		page->trace->functions[function].throttled ? "true" : "false");
}

static int longest_total_first(const void *first, const void *second)
{
	const struct function_stats *a = first, *b = second;

	if (a->total_ns != b->total_ns)
		return a->total_ns > b->total_ns ? -1 : 1;
	return a->function < b->function ? -1 : 1;
}

static void write_functions(struct page *page)
{
	const struct trace *trace = page->trace;
	const struct tree *tree = &page->paths.tree;
	const uint32_t unlisted[] = { FUNCTION_OTHER_PATHS, pause_label(trace),
				      outside_label(trace) };
	struct heap_use *heap = allocate(label_count(trace), sizeof *heap);

	for (size_t node = 1; tree->heap && node < tree->count; node++)
		heap_use_add(&heap[tree->nodes[node].function], &tree->heap[node]);
	fputs("\"functions\":[{\"name\":\"[other functions]\",\"colour\":0,\"unlisted\":true}",
	      page->json);
	page->row_count = 1;
	for (size_t at = 0; at < sizeof unlisted / sizeof *unlisted; at++) {
		open_function(page, unlisted[at]);
		fputs("\"unlisted\":true}", page->json);
	}
	if (page->stats->function_count)
		qsort(page->stats->functions, page->stats->function_count,
		      sizeof *page->stats->functions, longest_total_first);
	for (size_t at = 0; at < page->stats->function_count; at++) {
		const struct function_stats *stats = &page->stats->functions[at];

		if (ftell(page->json) < MOST_FUNCTION_BYTES)
			write_function(page, stats, &heap[stats->function]);
		else
			page->functions_left_out++;
	}
	fputs("],\n", page->json);
	free(heap);
}

static void write_flame(const struct page *page, enum weight weight, size_t most)
{
	const struct flame flame = flame_lay_out(&page->paths, weight, most);
	struct buffer frames = { 0 };

	for (const struct flame_frame *frame = flame.frames; frame < flame.frames + flame.count;
	     frame++) {
		const struct tree_node *node = &page->paths.tree.nodes[frame->node];

		put_varint(&frames, frame->depth - 1);
		put_varint(&frames, page->rows[node->function]);
		put_varint(&frames, frame->total);
		put_varint(&frames, path_weight(&page->paths, frame->node, weight));
		put_varint(&frames, node->calls);
	}
	fputs(weight == WEIGHT_TIME ? "{" : ",\n{", page->json);
	write_text(page->json, "title", weight_kinds[weight].title);
	write_text(page->json, "unit", weight_kinds[weight].unit);
	write_number(page->json, "total", flame.total);
	write_number(page->json, "count", flame.count);
	write_number(page->json, "left_out", flame.left_out);
	fputs("\"frames\":", page->json);
	write_base64(page->json, &frames);
	putc('}', page->json);
	buffer_free(&frames);
	free(flame.frames);
}

static void write_flames(const struct page *page, enum weight first)
{
	const unsigned end = page->paths.tree.heap ? WEIGHT_COUNT : WEIGHT_CPU + 1;
	const bool lacks_cpu = page->trace->lacks_waits;

	fputs("\"palette\":[", page->json);
	for (size_t at = 0; at < FLAME_COLOURS; at++)
		fprintf(page->json, "%s[\"%s\",\"%s\"]", at ? "," : "", flame_palette[at].light,
			flame_palette[at].dark);
	fprintf(page->json, "],\"first_flame\":%u,\"flames\":[",
		first - (lacks_cpu && first > WEIGHT_CPU));
	for (unsigned weight = 0; weight < end; weight++)
		if (weight != WEIGHT_CPU || !lacks_cpu)
			write_flame(page, weight, MOST_FRAMES / (page->paths.tree.heap ? end : 1));
	fputs("],\n", page->json);
}

static void write_tracks(const struct page *page)
{
	FILE *json = page->json;
	const struct timeline *timeline = &page->timeline;

	fputs("\"threads\":[", json);
	for (size_t at = 0; at < timeline->track_count; at++) {
		const struct track *track = &timeline->tracks[at];
		const struct trace_thread *thread = &page->trace->threads[track->thread];

		fputs(at ? ",\n{" : "{", json);
		write_text(json, "name", thread->name);
		write_number(json, "pid", thread->pid);
		write_number(json, "tid", thread->tid);
		write_number(json, "traced_ns",
			     page->stats->threads[track->thread].totals.traced_ns);
		fprintf(json, "\"depth\":%zu}", track->rows.depth);
	}
	fputs("],\n\"marks\":[", json);
	for (size_t at = 0; at < timeline->mark_count; at++) {
		fputs(at ? ",\n{" : "{", json);
		write_text(json, "text", timeline->marks[at].text);
		fprintf(json, "\"thread\":%zu,\"ns\":%" PRIu64 "}", timeline->marks[at].track,
			timeline->marks[at].ns);
	}
	fputs("],\n\"values\":[", json);
	for (size_t at = 0; at < timeline->valued_count; at++) {
		const struct valued_call *call = &timeline->valued[at];

		fprintf(json, "%s[%zu,%zu,%" PRIu64 ",", at ? ",\n" : "", call->track, call->depth,
			call->start_ns);
		json_print_text(json, call->text);
		putc(']', json);
	}
	fputs("],\n", json);
}

/* Returns how many calls stand in merged slices. */
static uint64_t encode_row(const struct page *page, const struct row *row, struct buffer *out)
{
	uint64_t merged = 0, ns = 0;

	put_varint(out, row->count);
	for (size_t at = 0; at < row->count; at++) {
		const struct slice *slice = &row->slices[at];
		const bool is_merged = slice->calls > 1;

		put_varint(out, slice->start_ns - ns);
		put_varint(out, slice->end_ns - slice->start_ns);
		put_varint(out, page->rows[slice->label] << 2 | (unsigned)is_merged << 1 |
					(unsigned)slice->is_unfinished);
		if (is_merged) {
			put_varint(out, slice->calls);
			merged += slice->calls;
		}
		ns = slice->end_ns;
	}
	return merged;
}

static void write_slices(struct page *page)
{
	struct timeline *timeline = &page->timeline;
	struct buffer slices = { 0 };
	uint64_t merged;

	do {
		slices.size = merged = 0;
		for (size_t at = 0; at < timeline->track_count; at++)
			for (size_t depth = 0; depth < timeline->tracks[at].rows.depth; depth++)
				merged += encode_row(page, &timeline->tracks[at].rows.rows[depth],
						     &slices);
	} while ((size_t)ftell(page->json) + slices.size / 3 * 4 > MOST_DATA_BYTES &&
		 timeline_coarsen(timeline));
	write_number(page->json, "has_timeline", page->has_timeline);
	write_number(page->json, "from_ns", timeline->from_ns);
	write_number(page->json, "to_ns", timeline->to_ns);
	write_number(page->json, "resolution_ns", timeline->resolution_ns);
	write_number(page->json, "merged_calls", merged);
	fputs("\"slices\":", page->json);
	write_base64(page->json, &slices);
	buffer_free(&slices);
	if (merged)
		remark("the timeline merges calls under %s; --from and --to show a part in full",
		       show_duration(timeline->resolution_ns).text);
}

/* Takes the note over. */
static void write_note(FILE *json, size_t *count, char *note)
{
	fputs((*count)++ ? "," : "", json);
	write_visible(json, note);
	free(note);
}

static void write_notes(const struct page *page)
{
	FILE *json = page->json;
	const struct timeline *timeline = &page->timeline;
	size_t count = 0, throttled = 0;

	for (size_t at = 0; at < page->trace->function_count; at++)
		throttled += page->trace->functions[at].throttled;
	fputs("\"notes\":[", json);
	for (size_t at = 0; at < page->trace->warning_count && at < MOST_NOTES; at++)
		write_note(json, &count, format_text("%s", page->trace->warnings[at]));
	if (throttled)
		write_note(json, &count,
			   format_text(
				   "the budget throttled %zu function%s: the figures in marked "
				   "rows are partial, and the rest of their time is their callers'",
				   throttled, plural(throttled)));
	if (page->stats->has_coarse)
		write_note(json, &count, coarse_caveat(page->trace));
	if (paths_caveat(&page->paths))
		write_note(json, &count, format_text("%s", paths_caveat(&page->paths)));
	if (page->functions_left_out)
		write_note(json, &count,
			   format_text("the %s functions that took least time are not listed",
				       show_count(page->functions_left_out).text));
	if (timeline->is_too_deep)
		write_note(json, &count,
			   format_text("the timeline shows the outermost %d levels of calls",
				       TIMELINE_MAX_DEPTH));
	if (timeline->threads_left_out)
		write_note(json, &count,
			   format_text("the timeline leaves out %s threads; choose with --thread",
				       show_count(timeline->threads_left_out).text));
	if (timeline->shortest_valued_ns)
		write_note(json, &count,
			   format_text("the timeline has the values only of calls from %s up",
				       show_duration(timeline->shortest_valued_ns).text));
	if (timeline->mark_stride > 1)
		write_note(json, &count,
			   format_text("the timeline shows one mark in %" PRIu64 ", of %s",
				       timeline->mark_stride,
				       show_count(timeline->marks_seen).text));
	fputs("],\n", json);
}

static void write_data(struct page *page, enum weight weight)
{
	FILE *json = page->json;
	char *title = trace_title(page->trace);
	size_t threads = 0;

	for (size_t at = 0; at < page->stats->thread_count; at++)
		threads += page->stats->threads[at].totals.traced_ns > 0;
	putc('{', json);
	write_text(json, "title", title);
	write_number(json, "traced_ns", page->stats->totals.traced_ns);
	write_number(json, "coarse_ns", page->stats->has_coarse ? page->trace->resolution_ns : 0);
	write_number(json, "calls", page->stats->calls);
	write_number(json, "function_count", page->stats->function_count);
	write_number(json, "thread_count", threads);
	write_functions(page);
	write_flames(page, weight);
	write_tracks(page);
	write_notes(page);
	write_slices(page);
	putc('}', json);
	free(title);
}

/* The policy has the browser itself refuse any request to the network. */
static void write_document(FILE *out, const char *data)
{
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta name=\"generator\" content=\"luge " LUGE_VERSION "\">\n"
		"<title>luge</title>\n<style>\n%s</style>\n%s"
		"<script id=\"trace\" type=\"application/json\">%s</script>\n"
		"<script>\n%s</script>\n</html>\n",
		page_style, page_body, data, page_script);
}

bool page_write(FILE *out, struct input *input, enum weight weight)
{
	const struct trace *trace = input->trace;
	struct page page = { .trace = trace,
			     .labels = { .trace = trace },
			     .stats = input_check(input, stats_build(input->walker, &input->error)),
			     .has_timeline = !trace->is_profile && trace->file_count == 1 };
	char *data = NULL;
	size_t size;

	if (!page.stats->function_count) {
		stats_free(page.stats);
		return false;
	}
	page.paths = paths_build(input, trace->has_allocations);
	if (page.has_timeline)
		page.timeline = timeline_build(input);
	page.rows = allocate(label_count(trace), sizeof *page.rows);
	page.json = open_memstream(&data, &size);
	if (!page.json)
		fail("out of memory");
	write_data(&page, weight);
	if (ferror(page.json) || fclose(page.json))
		fail("out of memory");
	write_document(out, data);
	free(data);
	free(page.rows);
	labels_free(&page.labels);
	timeline_free(&page.timeline);
	paths_free(&page.paths);
	stats_free(page.stats);
	return true;
}
