#include "cli/record/summary.h"

#include "cli/core/memory.h"
#include "cli/core/message.h"
#include "cli/input/empty.h"
#include "cli/inspect/clock_source.h"
#include "common/format.h"
#include "reader/base/order.h"
#include "reader/base/quantity.h"
#include "reader/queries/event_count.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { NOTICEABLE_NS = 10000000 };

#define HIGH_SLOWDOWN 1.1
/* The time untraced is what is left when the cost is taken off. Past this, an error of 3% in the
 * cost would put the result out by a quarter. */
#define HIGHEST_KNOWN_SLOWDOWN 8.0

static double slowdown(uint64_t ns, uint64_t cost_ns)
{
	return (double)ns / (double)(ns - least(cost_ns, ns - 1));
}

static struct shown show_slowdown(double times)
{
	struct shown shown;

	if (times > HIGHEST_KNOWN_SLOWDOWN)
		snprintf(shown.text, sizeof shown.text, "over %.0f times", HIGHEST_KNOWN_SLOWDOWN);
	else
		snprintf(shown.text, sizeof shown.text, "about %.*f times", times < 1.095 ? 2 : 1,
			 times);
	return shown;
}

/* Threads bear the cost in parallel, as far as there are CPUs. A program that mostly waits is
 * hardly slowed, but may take much more CPU time. */
static char *describe_cost(const struct trace_file *file, const struct event_count *count,
			   struct run_time time)
{
	const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	const uint64_t added_ns =
		greatest(count->greatest_cost_ns, count->cost_ns / (uint64_t)(cpus > 0 ? cpus : 1));
	const double slower = slowdown(time.wall_ns, added_ns);
	const double busier =
		time.cpu_ns ? slowdown(time.cpu_ns, count->cost_ns + file->ticker_ns) : 1;
	const bool is_noticeable = count->cost_ns >= NOTICEABLE_NS;
	const char *advice = file->flags & LUGE_FILE_COARSE
				     ? "; try --budget 5%"
				     : "; try --resolution 100us or --budget 5%";
	char cpu[64] = "";

	if (is_noticeable && busier > HIGH_SLOWDOWN * slower && slower <= HIGHEST_KNOWN_SLOWDOWN)
		snprintf(cpu, sizeof cpu, ", with %s the CPU time", show_slowdown(busier).text);
	return format_text("; overhead: %s is %s slower than untraced%s%s",
			   show_duration(time.wall_ns).text, show_slowdown(slower).text, cpu,
			   is_noticeable && (slower >= HIGH_SLOWDOWN || *cpu) ? advice : "");
}

/* Coarse times hardly read a clock. Nothing is said of a clock that the user chose. */
static char *describe_clock(const struct trace_file *file)
{
	struct luge_file_header header;

	if (getenv("LUGE_CLOCK") || file->flags & LUGE_FILE_COARSE ||
	    pread(file->descriptor, &header, sizeof header, 0) != sizeof header ||
	    header.clock_source != LUGE_CLOCK_MONOTONIC)
		return NULL;

	const char *obstacle = clock_source_obstacle();

	if (!obstacle)
		return NULL;
	return format_text(
		"; an event costs about four times what it would with the CPU's counter: %s",
		obstacle);
}

static void print_line(const struct trace *trace, const struct event_count *count,
		       struct run_time time)
{
	const struct trace_file *file = trace->files;
	const bool knows_cost =
		time.wall_ns && file->event_cost_ps && !(file->flags & LUGE_FILE_BUDGET);
	char *cost = knows_cost ? describe_cost(file, count, time) : NULL;
	char *clock = count->kept ? describe_clock(file) : NULL;
	char slow[64] = "";

	/* A snapshot's header counts the whole run's slow calls, which it does not list. */
	if (file->slow_calls && !(file->flags & LUGE_FILE_SNAPSHOT))
		snprintf(slow, sizeof slow, ", %s slow call%s", show_count(file->slow_calls).text,
			 plural(file->slow_calls));
	remark("%s%s event%s from %s thread%s%s in %s (%s)%s%s", count->is_estimate ? "about " : "",
	       show_rough_count(count->kept).text, plural(count->kept),
	       show_count(count->threads).text, plural(count->threads), slow, file->path,
	       show_size(file->size).text, cost ? cost : "", clock ? clock : "");
	free(clock);
	free(cost);
}

static bool sum_up(struct input *input, struct run_time time)
{
	struct event_count count;

	if (!input_try_open(input))
		return false;
	input_print_warnings(input);
	if (!events_count(input->walker, &count, &input->error))
		return false;
	if (!count.kept)
		explain_empty(input);
	print_line(input->trace, &count, time);
	return true;
}

void summary_print(const char *path, struct run_time time)
{
	struct input input = { 0 };

	words_add(&input.files, path);
	if (!sum_up(&input, time))
		remark("%s", input.error.text);
	input_close(&input);
}
