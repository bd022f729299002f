#include "cli/record/summary.h"

#include "cli/core/message.h"
#include "cli/input/empty.h"
#include "common/format.h"
#include "reader/base/order.h"
#include "reader/base/quantity.h"
#include "reader/queries/event_count.h"

#include <stdio.h>
#include <unistd.h>

enum { HIGH_OVERHEAD_PERCENT = 10, NOTICEABLE_NS = 10000000 };

/* The wall time that events added. Threads bear it in parallel, as far as there are CPUs. */
static uint64_t overhead_ns(const struct trace_file *file, const struct event_count *count)
{
	const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	const uint64_t events =
		greatest(count->busiest, count->made / (uint64_t)(cpus > 0 ? cpus : 1));

	return events * file->event_cost_ps / 1000;
}

static void print_line(const struct trace *trace, const struct event_count *count, uint64_t wall_ns)
{
	const struct trace_file *file = trace->files;
	const uint64_t overhead = least(overhead_ns(file, count), wall_ns);
	char slow[64] = "";
	char cost[128] = "";

	if (file->slow_calls)
		snprintf(slow, sizeof slow, ", %s slow call%s", show_count(file->slow_calls).text,
			 plural(file->slow_calls));
	if (wall_ns && file->event_cost_ps && !(file->flags & LUGE_FILE_BUDGET)) {
		const uint64_t percent = overhead * 100 / wall_ns;
		const bool is_high = percent >= HIGH_OVERHEAD_PERCENT && overhead >= NOTICEABLE_NS;

		snprintf(cost, sizeof cost, "; overhead %s %d%% of %s%s",
			 percent ? "about" : "under", (int)greatest(percent, 1),
			 show_duration(wall_ns).text, is_high ? ", try --budget 5%" : "");
	}
	remark("%s%s event%s from %s thread%s%s in %s (%s)%s", count->is_estimate ? "about " : "",
	       show_rough_count(count->kept).text, plural(count->kept),
	       show_count(count->threads).text, plural(count->threads), slow, file->path,
	       show_size(file->size).text, cost);
}

static bool sum_up(struct input *input, uint64_t wall_ns)
{
	struct event_count count;

	if (!input_try_open(input))
		return false;
	input_print_warnings(input);
	if (!events_count(input->walker, &count, &input->error))
		return false;
	if (!count.kept)
		explain_empty(input);
	print_line(input->trace, &count, wall_ns);
	return true;
}

void summary_print(const char *path, uint64_t wall_ns)
{
	struct input input = { 0 };

	words_add(&input.files, path);
	if (!sum_up(&input, wall_ns))
		remark("%s", input.error.text);
	input_close(&input);
}
