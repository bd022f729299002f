#include "cli/record/path.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

const char *path_from_here(const char *path)
{
	char folder[PATH_MAX];
	const size_t size = getcwd(folder, sizeof folder) ? strlen(folder) : 0;

	return size && !strncmp(path, folder, size) && path[size] == '/' ? path + size + 1 : path;
}

#include "cli/core/message.h"
#include "cli/trace/summary.h"

__attribute__((weak)) void trace_print_summary(const char *path, uint64_t wall_ns)
{
	(void)wall_ns;
	remark("wrote %s", path);
}
