#include "cli/inspect/clock_source.h"

#include <stddef.h>

const char *clock_source_obstacle(void)
{
	return NULL;
}
