/* Any bytes, read as a trace or an XRay log, must keep the rules of a walk. */
#include "cli/record/summary.h"
#include "common/writer_probe.h"
#include "reader/index/open.h"
#include "reader/queries/heap.h"
#include "reader/queries/relatives.h"
#include "reader/queries/slow_calls.h"
#include "tests/walk_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_with(const struct trace *trace, struct selection selection)
{
	struct read_error error;
	struct walker *walker = walker_create(trace, &selection, (struct progress){ 0 }, &error);

	if (!walker) {
		require(trace->is_profile, "only a profile refuses selectors");
		return;
	}
	require_rules(walker);

	struct heap *heap = heap_build(walker, NULL, &error);
	struct slow_calls *slow = slow_calls_find(walker, "*", 3, &error);
	struct relative *callers = relatives_find(walker, "*", CALLERS_OF, &error);

	require(heap && slow && callers, "a trace that opens can be queried");
	heap_free(heap);
	slow_calls_free(slow);
	relatives_free(callers);
	walker_destroy(walker);
}

static void read_file(const char *path)
{
	struct read_error error;
	struct trace *trace = trace_open(
		&(struct trace_files){ .paths = (const char *[]){ path }, .count = 1 }, &error);

	if (trace) {
		read_with(trace, (struct selection){ 0 });
		read_with(trace, (struct selection){ .from_ns = 1000,
						     .to_ns = 10000000,
						     .min_duration_ns = 50 });
	} else {
		require(error.kind == READ_BAD_FILE, "bad input is blamed on the file");
	}
	trace_close(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = tmpfile();
	char path[32];

	require(file && (!size || fwrite(data, size, 1, file)) && !fflush(file),
		"the input can be saved");
	snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
	read_file(path);
	summary_print(path, (struct run_time){ .wall_ns = 1000000, .cpu_ns = 2000000 });
	/* Once more, as a trace that is being written. */
	luge_trace_lock(fileno(file));
	read_file(path);
	fclose(file);
	return 0;
}
