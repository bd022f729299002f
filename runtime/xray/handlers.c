#include "runtime/xray/handlers.h"

#include "runtime/base/lock.h"
#include "runtime/features/when/unwinding.h"
#include "runtime/xray/inspect.h"
#include "runtime/xray/objects.h"
#include "runtime/xray/status.h"

_Atomic luge_handler luge_handlers[LUGE_HANDLER_KINDS];

static void track_event_sleds(void *context)
{
	(void)context;
	luge_xray_track_event_sleds();
}

void luge_xray_watch_unwinding(void)
{
	LUGE_ASSERT(luge_lock_is_held());
	if (luge_xray_status.has_had_calling_handler && luge_os_may(LUGE_CALLS_SET_UP))
		luge_hook_unwinding();
}

static void inspect(void *context)
{
	luge_handler *handler = context;

	if (luge_is_integer_function(*handler)) {
		*handler += LUGE_HANDLER_IS_INTEGER;
	} else if (!luge_xray_status.has_had_calling_handler) {
		luge_xray_status.has_had_calling_handler = true;
		luge_xray_watch_unwinding();
	}
}

/* Notes that there is a handler, and adds LUGE_HANDLER_IS_INTEGER to it if its code allows. */
static luge_handler admit(luge_handler handler)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	luge_xray_status.has_had_handler = true;
	if (!(handler & LUGE_HANDLER_IS_BUILTIN))
		luge_modules_hold(NULL, inspect, &handler);
	luge_unlock(&hold);
	return handler;
}

/* With no sleds the handler is kept all the same, for a library that is yet to come. */
int luge_xray_install(enum luge_handler_kind kind, luge_handler handler)
{
	if (handler && (kind == LUGE_HANDLER_CUSTOM || kind == LUGE_HANDLER_TYPED))
		luge_xray_hold(NULL, track_event_sleds, NULL);
	else if (!luge_xray_object_count())
		luge_xray_hold(NULL, NULL, NULL);
	luge_handlers[kind] = handler ? admit(handler) : 0;
	return luge_xray_object_count() != 0;
}
