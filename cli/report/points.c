#include "cli/report/points.h"

#include "cli/core/text.h"
#include "cli/input/values.h"
#include "common/format.h"
#include "reader/base/quantity.h"

#include <inttypes.h>
#include <stdlib.h>

const char *point_kind_name(enum point_kind kind)
{
	static const char *const names[] = {
		[POINT_MARK] = "mark",
		[POINT_CUSTOM] = "custom",
		[POINT_TYPED] = "typed",
		[POINT_PAUSE] = "pause",
		[POINT_GAP] = "gap",
		[POINT_ALLOC] = "alloc",
		[POINT_FREE] = "free",
		[POINT_LATE] = "tick late",
		[POINT_BLOCKED] = "blocked",
		[POINT_PREEMPTED] = "preempted",
		[POINT_UNPLACED] = "short waits",
		[POINT_VALUE] = "value",
	};

	return names[kind];
}

void point_print(const struct trace *trace, const struct trace_point *point)
{
	char visible[VISIBLE_SIZE(LUGE_MAX_PAYLOAD)];

	fputs(point_kind_name(point->kind), stdout);
	if (point->kind == POINT_TYPED || point->kind == POINT_ALLOC)
		printf(" %" PRIu64 "%s", point->value,
		       point->kind == POINT_ALLOC ? " bytes at" : "");
	if (point->kind == POINT_PAUSE || point->kind == POINT_GAP ||
	    point->kind == POINT_UNPLACED) {
		printf(" of %s", show_duration(point->value).text);
	} else if (point_is_wait(point)) {
		printf(" for %s%s", point->is_estimate ? "about " : "",
		       show_duration(point->value).text);
	} else if (point->kind == POINT_VALUE) {
		char *text = values_text(trace, point, 1);

		printf(" %s", text);
		free(text);
	} else if (point->kind == POINT_LATE) {
		printf(" by %s", show_duration(point->value).text);
	} else if (point->kind == POINT_ALLOC || point->kind == POINT_FREE) {
		printf(" 0x%" PRIx64, point->address);
	} else {
		text_make_visible(visible, point->bytes, point->size);
		printf(" \"%s\"", visible);
	}
}
