#include "cli/view/answers.h"

#include "cli/core/text.h"
#include "cli/export/slices.h"
#include "cli/view/allocations.h"
#include "cli/view/excerpt.h"
#include "cli/view/finder.h"
#include "cli/view/json.h"
#include "cli/view/period_sums.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* The greatest whole number that the page can hold exactly. */
#define MOST_NUMBER (UINT64_C(1) << 53)

enum { MOST_PIXELS = 16384 };

struct question {
	FILE *json;
	struct answerer *answerer;
	struct subject *subject;
	const struct httpd_request *request;
	bool is_bad;
};

static uint64_t number(struct question *question, const char *name, uint64_t most)
{
	const char *text = question->request->argument(question->request, name);
	char *end = NULL;
	const uint64_t value = text ? strtoull(text, &end, 10) : 0;

	question->is_bad |= end == text || *end || value > most;
	return value;
}

static struct window window_of(struct question *question)
{
	const struct window window = { number(question, "from", MOST_NUMBER),
				       number(question, "to", MOST_NUMBER) };

	question->is_bad |= window.to_ns <= window.from_ns;
	return window;
}

static void write_object(FILE *json, const char *key, struct buffer *encoded)
{
	putc('{', json);
	write_packed(json, key, encoded);
	fprintf(json, "\"bytes\":%zu}", encoded->size);
	buffer_free(encoded);
}

static void answer_sums(struct question *question)
{
	const struct window window = window_of(question);
	struct buffer encoded = { 0 };

	if (question->is_bad)
		return;
	sums_encode(periods_sum(&question->subject->periods, window), &encoded);
	write_object(question->json, "sums", &encoded);
}

static void answer_heap(struct question *question)
{
	struct input *input = question->subject->input;
	const struct window window = window_of(question);
	struct buffer encoded = { 0 };

	question->is_bad |= !input->trace->has_allocations;
	if (question->is_bad)
		return;
	window_choose(input, window);

	struct heap *heap = input_check(input, heap_build(input->walker, NULL, &input->error));

	window_choose(input, ALL_TIME);
	encode_heap(input->trace, heap, &encoded);
	heap_free(heap);
	write_object(question->json, "heap", &encoded);
}

static void answer_slices(struct question *question)
{
	const struct window window = window_of(question);
	const uint64_t pixels = greatest(number(question, "pixels", MOST_PIXELS), 1);

	if (!question->is_bad)
		zoom_write(question->json, &question->answerer->zoom, window, pixels);
}

static void answer_call(struct question *question)
{
	const struct wanted_call wanted = {
		.function = (uint32_t)number(question, "function",
					     question->subject->trace->function_count - 1),
		.least_ns = number(question, "least", MOST_NUMBER),
		.most_ns = number(question, "most", MOST_NUMBER),
		.beyond = { { .start_ns = number(question, "start", MOST_NUMBER),
			      .thread = (uint32_t)number(question, "thread", UINT32_MAX),
			      .depth = (uint32_t)number(question, "depth", UINT32_MAX) },
			    (uint32_t)number(question, "rank", LAST_RANK) },
		.is_backwards = number(question, "backwards", 1),
	};
	struct ranked_call found;

	if (question->is_bad)
		return;
	if (find_call(&question->subject->periods, &wanted, &found))
		fprintf(question->json,
			"{\"place\":{\"thread\":%" PRIu32 ",\"depth\":%" PRIu32
			",\"start\":%" PRIu64 ",\"end\":%" PRIu64 ",\"rank\":%" PRIu32 "}}",
			found.place.thread, found.place.depth, found.place.start_ns,
			found.place.end_ns, found.rank);
	else
		fputs("{\"place\":null}", question->json);
}

struct mark_search {
	const char *text;
	size_t thread;
	struct marks found;
};

static void consider_mark(void *context, const struct trace_point *point, size_t depth)
{
	struct mark_search *search = context;

	(void)depth;
	if (!instant_category(point) || point->kind == POINT_GAP)
		return;

	char *visible = text_visible(point->bytes, point->size);

	if (strcasestr(visible, search->text))
		marks_add(&search->found, search->thread, point);
	free(visible);
}

static void answer_marks(struct question *question)
{
	struct mark_search search = { .text = question->request->argument(question->request,
									  "text") };

	question->is_bad = !search.text;
	if (!search.text)
		return;
	for (; search.thread < question->subject->trace->thread_count; search.thread++)
		input_walk(question->subject->input, search.thread,
			   &(struct trace_visitor){ .context = &search, .point = consider_mark });
	putc('{', question->json);
	write_marks(question->json, &search.found, ALL_TIME, SIZE_MAX);
	fprintf(question->json, "\"count\":%" PRIu64 "}", search.found.seen);
	marks_free(&search.found);
}

enum answer_status answer_question(FILE *json, struct answerer *answerer, const char *name,
				   const struct httpd_request *request)
{
	static const struct {
		const char *name;
		void (*answer)(struct question *question);
	} kinds[] = { { "sums", answer_sums },
		      { "heap", answer_heap },
		      { "slices", answer_slices },
		      { "call", answer_call },
		      { "marks", answer_marks } };
	struct question question = { json, answerer, answerer->subject, request, false };

	for (size_t at = 0; at < sizeof kinds / sizeof *kinds; at++) {
		if (answerer->subject->has_timeline && !strcmp(name, kinds[at].name)) {
			kinds[at].answer(&question);
			return question.is_bad ? ANSWER_BAD_QUESTION : ANSWER_GIVEN;
		}
	}
	return ANSWER_UNKNOWN;
}
