#include "cli/core/locate.h"

#include <limits.h>
#include <mach-o/dyld.h>

const char *own_path(void)
{
	static char path[PATH_MAX];
	uint32_t size = sizeof path;

	return _NSGetExecutablePath(path, &size) ? NULL : path;
}
