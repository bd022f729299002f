#include "cli/export/destination.h"

#include "cli/core/message.h"
#include "cli/core/output.h"
#include "cli/input/empty.h"

#include <sys/stat.h>

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

FILE *destination_open(const struct trace *trace, const char *path)
{
	for (size_t at = 0; path && at < trace->file_count; at++)
		if (is_same_file(path, trace->files[at].path))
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
