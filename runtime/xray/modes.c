#include "runtime/xray/modes.h"

#include "runtime/base/lock.h"
#include "runtime/xray/handlers.h"

#include <string.h>

/* Under the runtime lock. */
static struct {
	const struct luge_named_mode *registered;
	struct luge_xray_selection selection;
} modes;

void luge_xray_modes_add(struct luge_named_mode *mode)
{
	mode->next = modes.registered;
	modes.registered = mode;
}

struct luge_xray_selection luge_xray_selected(void)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);

	const struct luge_xray_selection copy = modes.selection;

	luge_unlock(&hold);
	return copy;
}

static bool is_complete(const XRayLogImpl *calls)
{
	return calls->log_init && calls->log_finalize && calls->handle_arg0 && calls->flush_log;
}

static const struct luge_named_mode *find_mode(const char *name)
{
	for (const struct luge_named_mode *mode = modes.registered; name && mode; mode = mode->next)
		if (!strcmp(mode->name, name))
			return mode;
	return NULL;
}

static XRayLogRegisterStatus add_copy(const char *name, const XRayLogImpl *calls)
{
	if (find_mode(name))
		return XRAY_DUPLICATE_MODE;

	const size_t size = strlen(name) + 1;
	struct luge_named_mode *mode = luge_os_allocate(sizeof *mode + size);

	if (!mode)
		return XRAY_INCOMPLETE_IMPL;
	mode->calls = *calls;
	mode->name = memcpy(mode + 1, name, size);
	luge_xray_modes_add(mode);
	return XRAY_REGISTRATION_OK;
}

XRayLogRegisterStatus luge_xray_register_mode(const char *name, XRayLogImpl calls)
{
	struct luge_lock_hold hold;

	if (!name || !is_complete(&calls))
		return XRAY_INCOMPLETE_IMPL;
	luge_lock(&hold);

	const XRayLogRegisterStatus status = add_copy(name, &calls);

	luge_unlock(&hold);
	return status;
}

XRayLogRegisterStatus luge_xray_select_mode(const char *name)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);

	const struct luge_named_mode *mode = find_mode(name);

	if (mode) {
		modes.selection.name = mode->name;
		luge_xray_set_log_impl(mode->calls);
	}
	luge_unlock(&hold);
	return mode ? XRAY_REGISTRATION_OK : XRAY_MODE_NOT_FOUND;
}

void luge_xray_remove_log_impl(void)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	modes.selection.calls = (XRayLogImpl){ 0 };
	luge_xray_install(LUGE_HANDLER_PLAIN, 0);
	luge_xray_install(LUGE_HANDLER_ARGUMENT, 0);
	luge_unlock(&hold);
}

void luge_xray_set_log_impl(XRayLogImpl calls)
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	if (is_complete(&calls)) {
		modes.selection.calls = calls;
		luge_xray_install(LUGE_HANDLER_PLAIN, (luge_handler)calls.handle_arg0);
	} else {
		modes.selection.name = NULL;
		luge_xray_remove_log_impl();
	}
	luge_unlock(&hold);
}

void luge_xray_set_buffer_iterator(XRayBuffer (*next)(XRayBuffer previous))
{
	struct luge_lock_hold hold;

	luge_lock(&hold);
	modes.selection.iterator = next;
	luge_unlock(&hold);
}
