#include "cli/view/notes.h"

#include "cli/core/memory.h"
#include "cli/export/paths.h"
#include "cli/view/json.h"
#include "reader/base/quantity.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_WARNINGS = 20 };

struct notes {
	FILE *json;
	size_t count;
};

/* Takes the note over. */
static void add(struct notes *notes, char *note)
{
	fputs(notes->count++ ? "," : "", notes->json);
	write_visible(notes->json, note);
	free(note);
}

static void add_timeline_limits(struct notes *notes, const struct subject *subject)
{
	const struct timeline *timeline = &subject->timeline;

	if (timeline->is_too_deep)
		add(notes, format_text("the timeline shows the outermost %d levels of calls",
				       TIMELINE_MAX_DEPTH));
	if (timeline->threads_left_out)
		add(notes, format_text("the timeline leaves out %s threads; choose with --thread",
				       show_count(timeline->threads_left_out).text));
	if (subject->is_served)
		return;
	if (timeline->valued.shortest_ns)
		add(notes, format_text("the timeline has the values only of calls from %s up",
				       show_duration(timeline->valued.shortest_ns).text));
	if (timeline->marks.thinnings)
		add(notes, format_text("the timeline shows one mark in %" PRIu64 ", of %s",
				       UINT64_C(1) << timeline->marks.thinnings,
				       show_count(timeline->marks.seen).text));
}

void write_notes(FILE *json, const struct subject *subject, size_t functions_left_out)
{
	const struct trace *trace = subject->trace;
	const char *caveat = paths_caveat(&(struct paths){ .tree = *subject->tree });
	struct notes notes = { json, 0 };
	size_t throttled = 0;

	for (size_t at = 0; at < trace->function_count; at++)
		throttled += trace->functions[at].throttled;
	fputs("\"notes\":[", json);
	for (size_t at = 0; at < least(trace->warning_count, MOST_WARNINGS); at++)
		add(&notes, format_text("%s", trace->warnings[at]));
	if (throttled)
		add(&notes,
		    format_text("the budget throttled %zu function%s: the figures in marked rows "
				"are partial, and the rest of their time is their callers'",
				throttled, plural(throttled)));
	if (subject->stats->has_coarse)
		add(&notes, coarse_caveat(trace));
	if (caveat)
		add(&notes, format_text("%s", caveat));
	if (functions_left_out)
		add(&notes, format_text("the %s functions that took least time are not listed",
					show_count(functions_left_out).text));
	add_timeline_limits(&notes, subject);
	fputs("],\n", json);
}
