#include "cli/trace/summary.h"

#include "cli/core/message.h"
#include "cli/core/quantity.h"
#include "cli/trace/cursor.h"
#include "cli/trace/profile.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
	COUNTED_BYTES = 2 << 20, /* of a larger trace, blocks of about this much are sampled */
	HIGH_OVERHEAD_PERCENT = 10,
	NOTICEABLE_NS = 10000000,
	FEW_SLEDS = 4, /* a module with sleds in under one of this many functions */
};

struct census {
	uint64_t stride; /* a block is counted for every so many bytes */
	uint64_t skipped;
	bool is_estimate;
	uint64_t kept;    /* events */
	uint64_t made;    /* those that a ring has overwritten too */
	uint64_t busiest; /* the most that one thread made */
	size_t threads;
};

static uint64_t count_block(struct trace *trace, size_t thread, size_t block)
{
	struct cursor cursor = cursor_start(trace, thread, block);
	uint64_t events = 0;

	cursor.last_block = cursor.block;
	for (const uint32_t *record; (record = cursor_record(&cursor)); cursor_pass(&cursor))
		events += (*record & 3) != LUGE_KIND_OTHER;
	return events;
}

/* Blocks that are passed over are taken to be as dense as the last one counted. */
static uint64_t count_events(struct trace *trace, size_t thread, struct census *census)
{
	const struct thread_data *data = trace->threads[thread].data;
	double density = 2.0 / (4 * (LUGE_ENTRY_WORDS + LUGE_EXIT_WORDS));
	uint64_t events = 0;

	for (size_t at = 0; at < data->block_count; at++) {
		const uint32_t size = data->blocks[at].size;
		/* The last block may be nearly empty, so neither does it stand for others. */
		const bool is_last = at + 1 == data->block_count && trace->thread_count <= 64;

		census->skipped += size;
		if (is_last || census->skipped >= census->stride * size) {
			const uint64_t counted = count_block(trace, thread, at);

			density = (double)counted / (double)greatest(size, 1);
			events += counted;
			census->skipped = 0;
		} else {
			events += (uint64_t)(density * size);
			census->is_estimate = true;
		}
	}
	return events;
}

static uint64_t count_profile(struct trace *trace, size_t thread)
{
	const struct profile profile = profile_load(trace, thread);
	uint64_t events = 0;

	for (size_t at = 1; at < profile.count; at++)
		events += profile.paths[at].calls + profile.paths[at].exits;
	free(profile.paths);
	return events;
}

static struct census take_census(struct trace *trace)
{
	struct census census = { .stride = trace->data->bytes_selected / COUNTED_BYTES + 1 };

	for (size_t thread = 0; thread < trace->thread_count; thread++) {
		const struct thread_data *data = trace->threads[thread].data;
		const uint64_t kept = data->is_profile ? count_profile(trace, thread)
						       : count_events(trace, thread, &census);
		const uint64_t blocks = data->blocks[data->block_count - 1].sequence;
		const uint64_t made = data->is_profile ? kept : kept * blocks / data->block_count;

		census.kept += kept;
		census.made += made;
		census.busiest = greatest(census.busiest, made);
		census.threads += kept != 0;
	}
	return census;
}

/* Threads pay side by side, as far as there are CPUs for them. */
static uint64_t overhead_ns(const struct trace_file *file, const struct census *census)
{
	const long cpus = sysconf(_SC_NPROCESSORS_ONLN);
	const uint64_t events =
		greatest(census->busiest, census->made / (uint64_t)(cpus > 0 ? cpus : 1));

	return events * file->event_cost_ps / 1000;
}

static void print_line(const struct trace *trace, const struct census *census, uint64_t wall_ns)
{
	const struct trace_file *file = trace->files;
	const uint64_t overhead = least(overhead_ns(file, census), wall_ns);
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
	remark("%s%s event%s from %s thread%s%s in %s (%s)%s", census->is_estimate ? "about " : "",
	       show_rough_count(census->kept).text, plural(census->kept),
	       show_count(census->threads).text, plural(census->threads), slow, file->path,
	       show_size(file->size).text, cost);
}

static bool blame_threshold(const struct trace *trace)
{
	bool is_blamed = false;

	for (size_t at = 1; at < trace->module_count; at++) {
		const struct trace_module *module = &trace->modules[at];

		if ((uint64_t)module->function_count * FEW_SLEDS >= module->symbol_count)
			continue;
		remark("only %u of the %u functions in %s have sleds: build it with 'luge cc', or "
		       "add "
		       "-fxray-instruction-threshold=1",
		       module->function_count, module->symbol_count, module->name);
		is_blamed = true;
	}
	return is_blamed;
}

static void explain_recording(const struct trace *trace)
{
	const char *options = trace->processes[0].options;

	if (trace->files->flags & LUGE_FILE_RING && strstr(options, "when=") &&
	    !trace->files->slow_calls)
		remark("no call was slow enough for 'when' to keep any history");
	else if (!blame_threshold(trace) && !trace->warning_count)
		remark("no traced function ran while recording was on%s",
		       strstr(options, "only=") || strstr(options, "skip=")
			       ? "; check the 'only' and 'skip' filters"
			       : "");
}

void trace_explain_empty(struct trace *trace)
{
	if (trace->thread_count && selection_narrows(&trace->data->selection))
		remark("no call matches the selectors; 'luge report' without them shows the "
		       "functions, threads and times that there are");
	else if (trace->lost)
		remark("the trace is empty, since no event could be stored");
	else if (!trace->process_count)
		remark("the trace is empty: the runtime never started. A static program must be "
		       "linked with 'luge cc'; 'luge doctor PROGRAM' says more");
	else if (trace->function_count == FIRST_REAL_FUNCTION)
		remark("the trace is empty: the program has no sleds. Build it with 'luge cc', or "
		       "with "
		       "clang -fxray-instrument -fxray-instruction-threshold=1");
	else
		explain_recording(trace);
}

void trace_print_summary(const char *path, uint64_t wall_ns)
{
	struct selection selection = { 0 };
	char *error;

	words_add(&selection.files, path);

	struct trace *trace = trace_try_open(&selection, &error);

	if (!trace) {
		remark("%s", error);
		free(error);
		return;
	}
	for (size_t at = 0; at < trace->warning_count; at++)
		remark("%s", trace->warnings[at]);

	const struct census census = take_census(trace);

	if (!census.kept)
		trace_explain_empty(trace);
	print_line(trace, &census, wall_ns);
	trace_close(trace);
}
