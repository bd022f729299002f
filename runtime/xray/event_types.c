#include "runtime/xray/event_types.h"

#include "runtime/base/lock.h"

enum { MOST_TYPES = UINT16_MAX + 1 };

/* Under the runtime lock. */
static struct {
	const char **names;
	size_t count;
} types;

uint16_t luge_xray_event_type(const char *name)
{
	struct luge_lock_hold hold;
	size_t type = 0;

	luge_lock(&hold);
	if (!types.names)
		types.names = luge_os_allocate(MOST_TYPES * sizeof *types.names);
	while (type < types.count && types.names[type] != name)
		type++;
	if (types.names && type == types.count && types.count < MOST_TYPES)
		types.names[types.count++] = name;
	luge_unlock(&hold);
	return (uint16_t)type;
}
