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
