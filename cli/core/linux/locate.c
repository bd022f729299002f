#include "cli/core/locate.h"

const char *own_path(void)
{
	return "/proc/self/exe";
}
