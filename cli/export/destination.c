#include "cli/export/destination.h"

#include "cli/core/message.h"
#include "cli/core/output.h"
#include "cli/input/empty.h"
#include "common/same_file.h"

FILE *destination_open(const struct trace *trace, const char *path)
{
	for (size_t at = 0; path && at < trace->file_count; at++)
		if (paths_lead_to_same_file(path, trace->files[at].path))
			fail_usage("%s is the trace itself; give -o another name", path);
	return output_open(path);
}

void require_allocations(const struct trace *trace)
{
	if (!trace->has_allocations)
		fail("the trace holds no allocations; record it with 'luge record --alloc'");
}

void fail_empty(const struct input *input)
{
	explain_empty(input);
	fail("there is no call to show");
}
