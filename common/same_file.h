/* Telling whether two names, or a name and a descriptor, are of one file. */
#ifndef LUGE_COMMON_SAME_FILE_H
#define LUGE_COMMON_SAME_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

static inline bool is_same_file(const struct stat *one, const struct stat *other)
{
	return one->st_dev == other->st_dev && one->st_ino == other->st_ino;
}

/* False if either does not exist. */
static inline bool paths_lead_to_same_file(const char *first, const char *second)
{
	struct stat one;
	struct stat other;

	return !stat(first, &one) && !stat(second, &other) && is_same_file(&one, &other);
}

#endif
