/* <luge_xray.h>: registering, selecting and driving logging modes. A mode's functions are called
 * with no lock held, since they call back in here. */
#include "runtime/engine.h"
#include "runtime/export.h"
#include "runtime/xray/modes.h"

#include <luge_xray.h>
#include <string.h>

struct named_mode {
	const struct named_mode *next;
	XRayLogImpl calls;
	const char *name;
};

struct selection {
	XRayLogImpl calls; /* all NULL if there is none */
	const char *name;
	XRayBuffer (*iterator)(XRayBuffer previous);
};

/* The engine's lock guards both. */
static const struct named_mode *registered;
static struct selection selection;

static struct selection selected(void)
{
	struct luge_engine_hold hold;
	struct selection copy = { 0 };

	if (!luge_engine_enter(&hold)) {
		copy = selection;
		luge_engine_leave(&hold);
	}
	return copy;
}

static bool is_complete(const XRayLogImpl *calls)
{
	return calls->log_init && calls->log_finalize && calls->handle_arg0 && calls->flush_log;
}

static const struct named_mode *find_mode(const char *name)
{
	luge_xray_register_modes();
	for (const struct named_mode *mode = registered; name && mode; mode = mode->next)
		if (!strcmp(mode->name, name))
			return mode;
	return NULL;
}

static XRayLogRegisterStatus add_mode(const char *name, const XRayLogImpl *calls)
{
	if (find_mode(name))
		return XRAY_DUPLICATE_MODE;

	const size_t size = strlen(name) + 1;
	struct named_mode *mode = luge_os_allocate(sizeof *mode + size);

	if (!mode)
		return XRAY_INCOMPLETE_IMPL;
	*mode = (struct named_mode){ registered, *calls, memcpy(mode + 1, name, size) };
	registered = mode;
	return XRAY_REGISTRATION_OK;
}

LUGE_EXPORT XRayLogRegisterStatus __xray_log_register_mode(const char *name, XRayLogImpl mode)
{
	struct luge_engine_hold hold;

	if (!name || !is_complete(&mode) || luge_engine_enter(&hold))
		return XRAY_INCOMPLETE_IMPL;

	const XRayLogRegisterStatus status = add_mode(name, &mode);

	luge_engine_leave(&hold);
	return status;
}

LUGE_EXPORT XRayLogRegisterStatus __xray_log_select_mode(const char *name)
{
	struct luge_engine_hold hold;

	if (luge_engine_enter(&hold))
		return XRAY_MODE_NOT_FOUND;

	const struct named_mode *mode = find_mode(name);

	if (mode) {
		selection.name = mode->name;
		__xray_set_log_impl(mode->calls);
	}
	luge_engine_leave(&hold);
	return mode ? XRAY_REGISTRATION_OK : XRAY_MODE_NOT_FOUND;
}

LUGE_EXPORT const char *__xray_log_get_current_mode(void)
{
	return selected().name;
}

LUGE_EXPORT void __xray_remove_log_impl(void)
{
	struct luge_engine_hold hold;

	if (luge_engine_enter(&hold))
		return;
	selection.calls = (XRayLogImpl){ 0 };
	__xray_remove_handler();
	__xray_remove_handler_arg1();
	luge_engine_leave(&hold);
}

LUGE_EXPORT void __xray_set_log_impl(XRayLogImpl mode)
{
	struct luge_engine_hold hold;

	if (luge_engine_enter(&hold))
		return;
	if (is_complete(&mode)) {
		selection.calls = mode;
		__xray_set_handler(mode.handle_arg0);
	} else {
		selection.name = NULL;
		__xray_remove_log_impl();
	}
	luge_engine_leave(&hold);
}

LUGE_EXPORT XRayLogInitStatus __xray_log_init(size_t buffer_size, size_t buffer_max, void *options,
					      size_t options_size)
{
	const XRayLogImpl calls = selected().calls;

	return calls.log_init ? calls.log_init(buffer_size, buffer_max, options, options_size)
			      : XRAY_LOG_UNINITIALIZED;
}

LUGE_EXPORT XRayLogInitStatus __xray_log_init_mode_bin(const char *name, const char *options,
						       size_t size)
{
	const struct selection now = selected();

	if (!now.calls.log_init || !options || !name || !now.name || strcmp(name, now.name) != 0)
		return XRAY_LOG_UNINITIALIZED;
	return now.calls.log_init(0, 0, (void *)options, size);
}

LUGE_EXPORT XRayLogInitStatus __xray_log_init_mode(const char *name, const char *options)
{
	return __xray_log_init_mode_bin(name, options, 0);
}

LUGE_EXPORT XRayLogInitStatus __xray_log_finalize(void)
{
	const XRayLogImpl calls = selected().calls;

	return calls.log_finalize ? calls.log_finalize() : XRAY_LOG_UNINITIALIZED;
}

LUGE_EXPORT XRayLogFlushStatus __xray_log_flushLog(void)
{
	const XRayLogImpl calls = selected().calls;

	return calls.flush_log ? calls.flush_log() : XRAY_LOG_NOT_FLUSHING;
}

LUGE_EXPORT void __xray_log_set_buffer_iterator(XRayBuffer (*next)(XRayBuffer previous))
{
	struct luge_engine_hold hold;

	if (luge_engine_enter(&hold))
		return;
	selection.iterator = next;
	luge_engine_leave(&hold);
}

LUGE_EXPORT void __xray_log_remove_buffer_iterator(void)
{
	__xray_log_set_buffer_iterator(NULL);
}

LUGE_EXPORT XRayLogFlushStatus __xray_log_process_buffers(void (*take)(const char *, XRayBuffer))
{
	const struct selection now = selected();
	XRayBuffer buffer = { NULL, 0 };

	if (!now.calls.log_init)
		return XRAY_LOG_NOT_FLUSHING;
	while (now.iterator && (buffer = now.iterator(buffer)).Data)
		take(now.name, buffer);
	return XRAY_LOG_FLUSHED;
}
