#include "cli/record/prefault.h"

/* macOS has no call that only ever lengthens a file. */
bool prefault_range(int file, uint64_t offset, uint64_t size)
{
	(void)file;
	(void)offset;
	(void)size;
	return false;
}
