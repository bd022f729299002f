#include "cli/view/annotations.h"

#include "cli/core/memory.h"
#include "cli/core/text.h"
#include "cli/input/values.h"
#include "reader/base/order.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_MARK = 300, MOST_MARK_BYTES = 3000000, MOST_VALUE_BYTES = 6000000 };

/* The most that it can take in the page, where JSON may spell a byte with six. */
static size_t size_in_page(const char *text)
{
	return 6 * strlen(text) + 50;
}

static void drop_every_other_mark(struct marks *marks)
{
	for (size_t at = 0; at < marks->count; at++) {
		const struct mark mark = marks->items[at];

		if (at % 2 == 0) {
			marks->items[at / 2] = mark;
		} else {
			marks->bytes -= size_in_page(mark.text);
			free(mark.text);
		}
	}
	marks->count -= marks->count / 2;
	marks->thinnings++;
}

void marks_add(struct marks *marks, size_t thread, const struct trace_point *point)
{
	if (marks->seen++ % (UINT64_C(1) << marks->thinnings))
		return;

	char *visible = text_visible(point->bytes, least(point->size, LONGEST_MARK));
	const struct mark mark = { thread, point->ns,
				   format_text("%s%s", visible,
					       point->size > LONGEST_MARK ? "..." : "") };

	free(visible);
	marks->items = reserve(marks->items, &marks->capacity, marks->count + 1, sizeof mark);
	marks->items[marks->count++] = mark;
	marks->bytes += size_in_page(mark.text);
	while (marks->bytes > MOST_MARK_BYTES)
		drop_every_other_mark(marks);
}

void marks_free(struct marks *marks)
{
	for (size_t at = 0; at < marks->count; at++)
		free(marks->items[at].text);
	free(marks->items);
}

static uint64_t length_of(const struct call_place *place)
{
	return place->end_ns - place->start_ns;
}

static int longest_first(const void *left, const void *right)
{
	return order_of(length_of(&((const struct valued_call *)right)->place),
			length_of(&((const struct valued_call *)left)->place));
}

void valued_calls_sort(struct valued_calls *calls)
{
	if (calls->count)
		qsort(calls->items, calls->count, sizeof *calls->items, longest_first);
}

static void drop_short_calls(struct valued_calls *calls)
{
	valued_calls_sort(calls);
	while (calls->bytes > MOST_VALUE_BYTES / 2) {
		const struct valued_call *call = &calls->items[--calls->count];

		calls->bytes -= size_in_page(call->text);
		calls->shortest_ns = length_of(&call->place) + 1;
		free(call->text);
	}
}

void valued_calls_add(struct valued_calls *calls, const struct trace *trace,
		      const struct call_place *place, const struct call_values *values)
{
	if (length_of(place) < calls->shortest_ns)
		return;

	const struct valued_call call = { *place,
					  values_text(trace, values->items, values->count) };

	calls->items = reserve(calls->items, &calls->capacity, calls->count + 1, sizeof call);
	calls->items[calls->count++] = call;
	calls->bytes += size_in_page(call.text);
	if (calls->bytes > MOST_VALUE_BYTES)
		drop_short_calls(calls);
}

void valued_calls_free(struct valued_calls *calls)
{
	for (size_t at = 0; at < calls->count; at++)
		free(calls->items[at].text);
	free(calls->items);
}
