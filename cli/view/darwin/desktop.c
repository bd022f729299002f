#include "cli/view/desktop.h"

#include <stdlib.h>

const char *desktop_opener(void)
{
	return getenv("SSH_CONNECTION") ? NULL : "open";
}
