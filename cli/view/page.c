/* Every part of the page has a limit on its size, and the timeline's slices get what is left. */
#include "cli/view/page.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/core/text.h"
#include "cli/export/flame.h"
#include "cli/input/heap.h"
#include "cli/view/allocations.h"
#include "cli/view/catalogue.h"
#include "cli/view/excerpt.h"
#include "cli/view/json.h"
#include "cli/view/notes.h"
#include "cli/view/period_sums.h"
#include "reader/base/quantity.h"
#include "reader/base/shell.h"

#include <inttypes.h>
#include <stdlib.h>

/* Made by the build from the files in page/. */
extern const char page_style[], page_body[], page_script[];

enum { MOST_DATA_BYTES = 19700000, MOST_PERIOD_BYTES = 3000000 };

static void add_flags(struct words *command, const char *flag, const struct words *values)
{
	for (size_t at = 0; at < values->count; at++)
		WORDS_ADD(command, (char *)flag, values->items[at]);
}

static void write_words(FILE *json, const char *key, struct pool *pool, struct words *words)
{
	write_text(json, key,
		   join_for_shell(pool, (const char *const *)words->items, words->count));
	free((void *)words->items);
}

/* The parts of a command that reads the same; the page adds the window. */
static void write_command(FILE *json, struct subject *subject)
{
	const struct input *input = subject->input;
	struct pool *pool = &subject->pool;
	struct words selectors = { 0 }, operands = { 0 };

	add_flags(&selectors, "--process", &input->processes);
	add_flags(&selectors, "--thread", &input->threads);
	add_flags(&selectors, "--function", &input->functions);
	if (input->selection.min_duration_ns)
		WORDS_ADD(&selectors, "--min-duration",
			  pool_format(pool, "%" PRIu64 "ns", input->selection.min_duration_ns));
	if (input->binary)
		WORDS_ADD(&operands, "--binary", (char *)input->binary);
	if (subject->has_timeline && input->files.items[0][0] == '-' && input->files.items[0][1])
		words_add(&operands, "--");
	if (subject->has_timeline)
		words_add(&operands, input->files.items[0]);
	write_words(json, "selectors", pool, &selectors);
	write_words(json, "operands", pool, &operands);
	write_number(json, "selected_from_ns", input->selection.from_ns);
	write_number(json, "selected_to_ns", input->selection.to_ns);
}

static void write_facts(FILE *json, const struct subject *subject)
{
	const struct trace *trace = subject->trace;
	const struct stats *stats = subject->stats;
	char *title = trace_title(trace);
	size_t threads = 0;

	for (size_t at = 0; at < stats->thread_count; at++)
		threads += stats->threads[at].totals.traced_ns > 0;
	write_text(json, "title", title);
	write_number(json, "is_served", subject->is_served);
	write_number(json, "has_timeline", subject->has_timeline);
	write_number(json, "has_max", !trace->has_llvm_profile);
	write_number(json, "adds_up", subject->periods.add_up);
	write_number(json, "coarse_ns", stats->has_coarse ? trace->resolution_ns : 0);
	write_number(json, "thread_count", threads);
	write_number(json, "mark_count", subject->timeline.marks.seen);
	write_number(json, "is_partial",
		     subject->timeline.is_too_deep || subject->timeline.threads_left_out);
	write_number(json, "from_ns", subject->timeline.extent.from_ns);
	write_number(json, "to_ns", subject->timeline.extent.to_ns);
	free(title);
}

static void write_weights(FILE *json, const struct trace *trace, enum weight first)
{
	const unsigned end = trace->has_allocations ? WEIGHT_COUNT : WEIGHT_CPU + 1;

	fputs("\"palette\":[", json);
	for (size_t at = 0; at < FLAME_COLOURS; at++)
		fprintf(json, "%s[\"%s\",\"%s\"]", at ? "," : "", flame_palette[at].light,
			flame_palette[at].dark);
	fputs("],\"weights\":[", json);
	for (unsigned weight = 0; weight < end; weight++)
		if (weight != WEIGHT_CPU || !trace->lacks_waits)
			fprintf(json, "%s{\"key\":\"%s\",\"title\":\"%s\",\"unit\":\"%s\"}",
				weight ? "," : "", weight_kinds[weight].pprof_name,
				weight_kinds[weight].title, weight_kinds[weight].unit);
	fputs("],\n", json);
	write_text(json, "first_weight", weight_kinds[first].pprof_name);
}

static void write_heap(FILE *json, const struct subject *subject)
{
	struct heap *heap = input_heap(subject->input);
	struct buffer encoded = { 0 };

	encode_heap(subject->trace, heap, &encoded);
	write_packed(json, "heap", &encoded);
	buffer_free(&encoded);
	heap_free(heap);
}

static size_t room_left(FILE *json)
{
	return MOST_DATA_BYTES - least((size_t)ftell(json), MOST_DATA_BYTES);
}

static void write_periods(FILE *json, struct subject *subject)
{
	struct buffer encoded = { 0 };

	periods_encode(&subject->periods, least(room_left(json) / 4, MOST_PERIOD_BYTES), &encoded);
	write_packed(json, "periods", &encoded);
	buffer_free(&encoded);
}

static void write_slices(FILE *json, struct subject *subject, struct timeline *shown)
{
	struct buffer slices = { 0 };
	uint64_t merged = encode_slices(shown, ALL_TIME, &slices);

	/* From a timeline that has every call, the page works out any window's figures itself. */
	if (subject->has_timeline && !subject->is_served &&
	    (merged || shown->is_too_deep || shown->threads_left_out ||
	     packed_size(slices.size) > room_left(json)))
		write_periods(json, subject);
	while (packed_size(slices.size) > room_left(json) && timeline_coarsen(shown)) {
		slices.size = 0;
		merged = encode_slices(shown, ALL_TIME, &slices);
	}
	write_packed(json, "slices", &slices);
	write_number(json, "resolution_ns", shown->resolution_ns);
	fprintf(json, "\"merged_calls\":%" PRIu64, merged);
	buffer_free(&slices);
	if (merged && !subject->is_served)
		remark("the timeline merges calls under %s; --serve shows every one",
		       show_duration(shown->resolution_ns).text);
}

/* The policy has the browser itself refuse any request, but to the page's own server. */
static void write_document(FILE *out, const char *data, bool is_served)
{
	fprintf(out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		"img-src data:; script-src 'unsafe-inline'; style-src 'unsafe-inline'%s\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta name=\"generator\" content=\"luge " LUGE_VERSION "\">\n"
		"<link rel=\"icon\" href=\"data:,\">\n"
		"<title>luge</title>\n<style>\n%s</style>\n%s"
		"<script id=\"trace\" type=\"application/json\">%s</script>\n"
		"<script>\n%s</script>\n</html>\n",
		is_served ? "; connect-src 'self'" : "", page_style, page_body, data, page_script);
}

void page_write(FILE *out, struct subject *subject, struct timeline *shown, enum weight weight)
{
	struct draft data;
	FILE *json = draft_open(&data);

	putc('{', json);

	const size_t functions_left_out = write_catalogue(json, subject);

	write_notes(json, subject, functions_left_out);
	write_facts(json, subject);
	write_command(json, subject);
	write_weights(json, subject->trace, weight);
	write_packed(json, "sums", &subject->whole);
	if (subject->trace->has_allocations)
		write_heap(json, subject);
	write_marks(json, &subject->timeline.marks, ALL_TIME, SIZE_MAX);
	write_values(json, &subject->timeline.valued, ALL_TIME, SIZE_MAX);
	write_slices(json, subject, shown);
	putc('}', json);
	draft_close(&data);
	if (data.size > MOST_DATA_BYTES + 1000 && !subject->is_served)
		remark("the page is over 20 MB for its many call paths; a selector such as "
		       "--function makes it smaller");
	write_document(out, data.text, subject->is_served);
	free(data.text);
}
