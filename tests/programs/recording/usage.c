/* What a process uses when it has no runtime. */
#include "recording/load.h"

SCENARIO(usage)
{
	print_usage();
}
