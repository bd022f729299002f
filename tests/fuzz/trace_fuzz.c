/* Any bytes, read as a trace or an XRay log, must keep the rules of a walk. */
#include "cli/core/scratch.h"
#include "cli/report/slow_calls.h"
#include "cli/trace/heap.h"
#include "cli/trace/summary.h"
#include "tests/walk_rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_with(struct selection selection, const char *path)
{
	char *error;

	words_add(&selection.files, path);

	struct trace *trace = trace_try_open(&selection, &error);

	free(error);
	if (!trace)
		return;
	require_rules(trace);

	struct heap heap = heap_build(trace, NULL);
	struct slow_calls slow = slow_calls_find(trace, "*", 3);

	heap_free(&heap);
	slow_calls_free(&slow);
	trace_close(trace);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	FILE *file = scratch_open();
	char path[32];

	scratch_write(file, data, size);
	scratch_flush(file);
	snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
	read_with((struct selection){ 0 }, path);
	read_with((struct selection){ .from_ns = 1000, .to_ns = 10000000, .min_duration_ns = 50 },
		  path);
	trace_print_summary(path, 1000000);
	fclose(file);
	return 0;
}
