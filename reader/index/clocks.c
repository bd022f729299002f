#include "reader/index/clocks.h"

#include "reader/base/order.h"
#include "reader/index/clock_fit.h"
#include "reader/index/ids.h"
#include "reader/index/processes.h"

#include <stdlib.h>

/* The least offset of a time namespace that is told from drift. */
enum { LEAST_OFFSET_NS = 100000000 };

/* The other chunks pass from one process to another, or may have a reading half written. */
static bool has_own_reading(const union chunk_head *head)
{
	switch (head->chunk.type) {
	case LUGE_CHUNK_EVENTS:
		return head->chunk.size >= sizeof head->events && head->events.sequence;
	case LUGE_CHUNK_PROCESS:
	case LUGE_CHUNK_MODULE:
	case LUGE_CHUNK_PROFILE:
	case LUGE_CHUNK_SWITCH:
	case LUGE_CHUNK_NOTE:
	case LUGE_CHUNK_FRAGMENT:
	case LUGE_CHUNK_PACKED:
		return true;
	default:
		return false;
	}
}

void clocks_take(struct scan *scan, const union chunk_head *head)
{
	const struct luge_clock_pair time = head->chunk.time;

	if (!time.ticks || !has_own_reading(head))
		return;
	scan->readings = pool_reserve(scan->loader->pool, scan->readings, &scan->reading_capacity,
				      scan->reading_count + 1, sizeof *scan->readings);
	scan->readings[scan->reading_count++] =
		(struct clock_reading){ time.ticks, (int64_t)time.ns, head->chunk.process };
}

static int compare_readings(const void *left, const void *right)
{
	const struct clock_reading *a = left;
	const struct clock_reading *b = right;

	if (a->process != b->process)
		return order_of(a->process, b->process);
	return a->ns != b->ns ? (a->ns > b->ns) - (a->ns < b->ns) : order_of(a->ticks, b->ticks);
}

/* Counts their times from the start, and puts each process's together. A parent's come first. */
static void order_readings(struct scan *scan, uint64_t start_ns)
{
	size_t kept = 0;

	for (size_t at = 0; at < scan->reading_count; at++) {
		scan->readings[kept] = scan->readings[at];
		scan->readings[kept].ns = (int64_t)((uint64_t)scan->readings[at].ns - start_ns);
		kept += (uint64_t)scan->readings[kept].ns + LATEST_NS < 2 * LATEST_NS;
	}
	scan->reading_count = kept;
	if (kept)
		qsort(scan->readings, kept, sizeof *scan->readings, compare_readings);
}

struct process_readings {
	struct clock_readings readings;
	struct clock_rate rate;
};

/* One for each process that has any, and then a blank one. */
static struct process_readings *split_readings(const struct scan *scan)
{
	struct pool *pool = scan->loader->pool;
	struct process_readings *all = pool_allocate(pool, 1, sizeof *all);
	size_t count = 0;
	size_t capacity = 1;

	for (size_t at = 0, end = 0; at < scan->reading_count; at = end, count++) {
		while (end < scan->reading_count &&
		       scan->readings[end].process == scan->readings[at].process)
			end++;
		all = pool_reserve(pool, all, &capacity, count + 2, sizeof *all);
		all[count].readings = (struct clock_readings){ scan->readings + at, end - at };
		clock_readings_thin(&all[count].readings);
		all[count].rate = clock_rate_of(pool, all[count].readings);
		all[count + 1] = (struct process_readings){ 0 };
	}
	return all;
}

/* From the start to the latest reading, which is exact if one counter ran all the while. */
static struct clock_rate overall_rate(const struct scan *scan, struct clock_reading start)
{
	struct clock_reading latest = start;

	for (size_t at = 0; at < scan->reading_count; at++)
		if (scan->readings[at].ticks > latest.ticks)
			latest = scan->readings[at];
	return clock_rate_between(start, latest);
}

static struct trace_clock straight_clock(const struct scan *scan, struct clock_reading start,
					 double tick_ns)
{
	bool steps_back = false;

	return clock_fit(scan->loader->pool, (struct clock_readings){ &start, 1 }, tick_ns,
			 &steps_back);
}

/* In a time namespace the monotonic clock is offset, and only the counter is common. A suspend
 * looks the same as an offset backwards, but cannot put a process before the start. */
static void undo_offset(const struct trace_clock *file_clock, struct clock_readings readings)
{
	const int64_t by_counter = (int64_t)clock_instant(file_clock, readings.all->ticks);
	const int64_t offset = readings.all->ns - by_counter;

	if (!by_counter || (readings.all->ns >= 0 && offset < LEAST_OFFSET_NS + by_counter / 8))
		return;
	for (size_t at = 0; at < readings.count; at++)
		readings.all[at].ns -= offset;
}

static void fit_process(struct scan *scan, const struct process_readings *own,
			struct clock_rate file_rate)
{
	const struct trace_process *process = process_find(scan, own->readings.all->process);

	if (!process)
		return;

	const struct process_ids *parent = process->ids->forked_from;
	const struct clock_rate rate = clock_rate_refine(own->rate, file_rate);
	const double tick_ns = !own->rate.baseline_ns && parent && parent->clock.tick_length
				       ? (double)parent->clock.tick_length * 0x1p-32
				       : rate.tick_ns;
	bool steps_back = false;

	if (tick_ns > file_rate.tick_ns * 0.99 && tick_ns < file_rate.tick_ns * 1.01)
		undo_offset(&scan->file->clock, own->readings);
	process->ids->clock = clock_fit(scan->loader->pool, own->readings, tick_ns, &steps_back);
	if (steps_back)
		loader_warn(scan->loader,
			    "the CPU's counter stepped back while %s was recorded, so times near "
			    "that may be wrong; LUGE_CLOCK=monotonic avoids the counter",
			    scan->file->path);
}

/* Returns false, having done nothing, if the readings give no rate. */
static bool fit_counters(struct scan *scan, struct clock_reading start)
{
	const struct clock_rate overall = overall_rate(scan, start);
	struct process_readings *all = split_readings(scan);
	struct clock_rate rate = { 0 };

	for (const struct process_readings *each = all; each->readings.count; each++)
		if (each->rate.baseline_ns > rate.baseline_ns)
			rate = each->rate;
	rate = clock_rate_refine(rate, overall);
	if (rate.baseline_ns) {
		scan->file->clock = straight_clock(scan, start, rate.tick_ns);
		for (const struct process_readings *each = all; each->readings.count; each++)
			fit_process(scan, each, rate);
	}
	pool_free(all);
	return rate.baseline_ns > 0;
}

static void note_last_reading(const struct scan *scan)
{
	for (size_t at = 0; at < scan->reading_count; at++)
		scan->file->last_reading_ns =
			greatest(scan->file->last_reading_ns,
				 clock_instant(&scan->file->clock, scan->readings[at].ticks));
}

void clocks_finish(struct scan *scan, const struct luge_file_header *header)
{
	const struct trace *trace = scan->loader->trace;
	struct trace_file *file = scan->file;
	const struct clock_reading start = { .ticks = header->start.ticks };
	const bool has_counter =
		header->clock_source != LUGE_CLOCK_MONOTONIC && scan->reading_count;

	if (has_counter)
		order_readings(scan, header->start.ns);

	const bool has_rate = has_counter && fit_counters(scan, start);

	if (!has_rate)
		file->clock = straight_clock(scan, start, 1);
	if (has_counter && !has_rate)
		loader_warn(scan->loader, "%s has impossible clock readings: times are in ticks",
			    file->path);
	note_last_reading(scan);
	pool_free(scan->readings);
	for (size_t at = scan->first_process; at < trace->process_count; at++)
		if (!trace->processes[at].ids->clock.pieces)
			trace->processes[at].ids->clock = file->clock;
	/* The threads of a snapshot are all of one process. */
	file->since_ns = clock_instant(scan->first_thread < trace->thread_count
					       ? thread_clock(trace, scan->first_thread)
					       : &file->clock,
				       header->since_ticks);
}
