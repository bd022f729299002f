/* The parts of the inserted library for architectures that the runtime was not built for. */
#include "cli/preload/notice.h"

#include <limits.h>
#include <mach-o/dyld.h>

__attribute__((constructor)) static void explain(void)
{
	char path[PATH_MAX];
	uint32_t size = sizeof path;

	if (!_NSGetExecutablePath(path, &size))
		notice_untraced(path, "it runs as another architecture than this luge's runtime");
}
