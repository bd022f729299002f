/* <luge_xray.h>: handlers and event types. */
#include "runtime/xray/handlers.h"

#include "runtime/engine.h"
#include "runtime/export.h"
#include "runtime/xray/inspect.h"
#include "runtime/xray/objects.h"

#include <luge_xray.h>

enum { EVENT_TYPES = UINT16_MAX + 1 };

static _Atomic bool has_had_handler;

bool luge_xray_has_had_handler(void)
{
	return has_had_handler;
}

static void track_event_sleds(void *context)
{
	(void)context;
	luge_xray_track_event_sleds();
}

static luge_handler mark_for(luge_handler handler)
{
	struct luge_engine_hold hold;

	if (!handler || handler & LUGE_HANDLER_IS_BARE || luge_engine_enter(&hold))
		return 0;

	const bool is_integer = luge_is_integer_function(handler);

	luge_engine_leave(&hold);
	return is_integer ? LUGE_HANDLER_IS_INTEGER : 0;
}

/* With no sleds the handler is kept all the same, for a library that is yet to come. */
int luge_xray_install(_Atomic luge_handler *slot, luge_handler handler)
{
	if (handler && (slot == &luge_handlers.custom || slot == &luge_handlers.typed))
		luge_xray_hold(NULL, track_event_sleds, NULL);
	else if (!luge_xray_object_count())
		luge_xray_hold(NULL, NULL, NULL);
	if (handler)
		has_had_handler = true;
	*slot = handler + mark_for(handler);
	return luge_xray_object_count() != 0;
}

LUGE_EXPORT int __xray_set_handler(void (*handler)(int32_t, XRayEntryType))
{
	return luge_xray_install(&luge_handlers.plain, (luge_handler)handler);
}

LUGE_EXPORT int __xray_remove_handler(void)
{
	return luge_xray_install(&luge_handlers.plain, 0);
}

LUGE_EXPORT int __xray_set_handler_arg1(void (*handler)(int32_t, XRayEntryType, uint64_t))
{
	return luge_xray_install(&luge_handlers.argument, (luge_handler)handler);
}

LUGE_EXPORT int __xray_remove_handler_arg1(void)
{
	return luge_xray_install(&luge_handlers.argument, 0);
}

LUGE_EXPORT int __xray_set_customevent_handler(void (*handler)(void *, size_t))
{
	return luge_xray_install(&luge_handlers.custom, (luge_handler)handler);
}

LUGE_EXPORT int __xray_remove_customevent_handler(void)
{
	return luge_xray_install(&luge_handlers.custom, 0);
}

LUGE_EXPORT int __xray_set_typedevent_handler(void (*handler)(size_t, const void *, size_t))
{
	return luge_xray_install(&luge_handlers.typed, (luge_handler)handler);
}

LUGE_EXPORT int __xray_remove_typedevent_handler(void)
{
	return luge_xray_install(&luge_handlers.typed, 0);
}

LUGE_EXPORT uint16_t __xray_register_event_type(const char *name)
{
	static const char **names;
	static size_t count;
	struct luge_engine_hold hold;
	size_t type = 0;

	if (luge_engine_enter(&hold))
		return 0;
	if (!names)
		names = luge_os_allocate(EVENT_TYPES * sizeof *names);
	while (type < count && names[type] != name)
		type++;
	if (names && type == count && count < EVENT_TYPES)
		names[count++] = name;
	luge_engine_leave(&hold);
	return (uint16_t)type;
}
