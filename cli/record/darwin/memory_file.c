/* Only a runtime on Linux asks for anything that needs one. */
#include "cli/record/memory_file.h"

int memory_file_make(const void *bytes, size_t size)
{
	(void)bytes;
	(void)size;
	return -1;
}
