#include "cli/view/desktop.h"

#include <stdbool.h>
#include <stdlib.h>

static bool is_set(const char *name)
{
	const char *value = getenv(name);

	return value && *value;
}

const char *desktop_opener(void)
{
	return is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") ? "xdg-open" : NULL;
}
