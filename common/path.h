/* Paths of files, as text. */
#ifndef LUGE_COMMON_PATH_H
#define LUGE_COMMON_PATH_H

#include <string.h>

/* What follows the last slash. */
static inline const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

#endif
