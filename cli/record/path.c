#include "cli/record/path.h"

#include "cli/core/message.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

const char *path_from_here(const char *path)
{
	char folder[PATH_MAX];
	const size_t size = getcwd(folder, sizeof folder) ? strlen(folder) : 0;

	return size && !strncmp(path, folder, size) && path[size] == '/' ? path + size + 1 : path;
}

void path_remark_if_beside(const struct luge_new_trace *trace)
{
	const char *path = path_from_here(trace->path);

	if (trace->naming.is_beside)
		remark("another run is writing to %.*s, so this trace goes to %s",
		       (int)(strrchr(path, '.') - path), path, path);
}
