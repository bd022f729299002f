#ifndef LUGE_CLI_CORE_SAME_FILE_H
#define LUGE_CLI_CORE_SAME_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

/* False if either does not exist. */
static inline bool paths_lead_to_same_file(const char *first, const char *second)
{
	struct stat a;
	struct stat b;

	return !stat(first, &a) && !stat(second, &b) && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

#endif
