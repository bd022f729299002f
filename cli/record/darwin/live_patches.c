/* Only a runtime on Linux has plans. */
#include "cli/record/live_patches.h"

#include <stddef.h>

struct live_patches *live_patches_open(pid_t pid)
{
	(void)pid;
	return NULL;
}

void live_patches_write(struct live_patches *patches, uint64_t address)
{
	(void)patches;
	(void)address;
}

void live_patches_close(struct live_patches *patches)
{
	(void)patches;
}
