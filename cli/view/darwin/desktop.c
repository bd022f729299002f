#include "cli/view/browser.h"

#include <stdlib.h>

const char *desktop_opener(void)
{
	return getenv("SSH_CONNECTION") ? NULL : "open";
}
