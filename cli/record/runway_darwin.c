#include "cli/record/runway.h"

/* macOS has no call that only ever lengthens a file. */
bool runway_prepare(int file, uint64_t offset, uint64_t size)
{
	(void)file;
	(void)offset;
	(void)size;
	return false;
}
