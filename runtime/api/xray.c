/* <luge_xray.h>. A copy of the runtime that cannot be prepared answers as LLVM's does in a program
 * without sleds. */
#include "common/llvm_log.h"
#include "runtime/port/export.h"
#include "runtime/process/lifecycle.h"
#include "runtime/xray/event_types.h"
#include "runtime/xray/handlers.h"
#include "runtime/xray/modes.h"
#include "runtime/xray/objects.h"
#include "runtime/xray/patching.h"

#include <luge_xray.h>
#include <string.h>

/* A linker takes from an archive only the files that are referred to. This one brings in the
 * runtime's constructor, and the reference below brings in CPU/xray.S, which a library that the
 * program loads may look for in it. */
void __xray_CustomEvent(void);
__attribute__((used)) static void (*const links_event_sleds)(void) = __xray_CustomEvent;

static bool is_ready(void)
{
	return !luge_prepare();
}

/* Ids. */

LUGE_EXPORT int32_t __xray_pack_id(int32_t function, int32_t object)
{
	return (int32_t)luge_llvm_pack_id((uint32_t)object,
					  luge_llvm_function_of((uint32_t)function));
}

LUGE_EXPORT int32_t __xray_unpack_function_id(int32_t packed_id)
{
	return (int32_t)luge_llvm_function_of((uint32_t)packed_id);
}

LUGE_EXPORT int32_t __xray_unpack_object_id(int32_t packed_id)
{
	return (int32_t)luge_llvm_object_of((uint32_t)packed_id);
}

LUGE_EXPORT void __xray_init(void)
{
	if (is_ready())
		luge_xray_hold(NULL, NULL, NULL);
}

LUGE_EXPORT size_t __xray_num_objects(void)
{
	__xray_init();
	return luge_xray_object_count();
}

LUGE_EXPORT size_t __xray_max_function_id_in_object(int32_t object)
{
	if (!luge_xray_function_count(object))
		__xray_init();
	return luge_xray_function_count(object);
}

LUGE_EXPORT size_t __xray_max_function_id(void)
{
	return __xray_max_function_id_in_object(0);
}

LUGE_EXPORT uintptr_t __xray_function_address_in_object(int32_t function, int32_t object)
{
	return is_ready() ? luge_xray_function_address(object, function) : 0;
}

LUGE_EXPORT uintptr_t __xray_function_address(int32_t packed_id)
{
	return __xray_function_address_in_object(__xray_unpack_function_id(packed_id),
						 __xray_unpack_object_id(packed_id));
}

/* Patching. */

LUGE_EXPORT XRayPatchingStatus __xray_patch(void)
{
	return is_ready() ? luge_xray_patch_all(true) : NOT_INITIALIZED;
}

LUGE_EXPORT XRayPatchingStatus __xray_unpatch(void)
{
	return is_ready() ? luge_xray_patch_all(false) : NOT_INITIALIZED;
}

LUGE_EXPORT XRayPatchingStatus __xray_patch_object(int32_t object)
{
	return is_ready() ? luge_xray_patch_object(object, true) : NOT_INITIALIZED;
}

LUGE_EXPORT XRayPatchingStatus __xray_unpatch_object(int32_t object)
{
	return is_ready() ? luge_xray_patch_object(object, false) : NOT_INITIALIZED;
}

LUGE_EXPORT XRayPatchingStatus __xray_patch_function_in_object(int32_t function, int32_t object)
{
	return is_ready() ? luge_xray_patch_function(function, object, true) : NOT_INITIALIZED;
}

LUGE_EXPORT XRayPatchingStatus __xray_unpatch_function_in_object(int32_t function, int32_t object)
{
	return is_ready() ? luge_xray_patch_function(function, object, false) : NOT_INITIALIZED;
}

LUGE_EXPORT XRayPatchingStatus __xray_patch_function(int32_t packed_id)
{
	return __xray_patch_function_in_object(__xray_unpack_function_id(packed_id),
					       __xray_unpack_object_id(packed_id));
}

LUGE_EXPORT XRayPatchingStatus __xray_unpatch_function(int32_t packed_id)
{
	return __xray_unpatch_function_in_object(__xray_unpack_function_id(packed_id),
						 __xray_unpack_object_id(packed_id));
}

/* Handlers. */

static int install(enum luge_handler_kind kind, luge_handler handler)
{
	return is_ready() ? luge_xray_install(kind, handler) : 0;
}

LUGE_EXPORT int __xray_set_handler(void (*handler)(int32_t, XRayEntryType))
{
	return install(LUGE_HANDLER_PLAIN, (luge_handler)handler);
}

LUGE_EXPORT int __xray_remove_handler(void)
{
	return install(LUGE_HANDLER_PLAIN, 0);
}

LUGE_EXPORT int __xray_set_handler_arg1(void (*handler)(int32_t, XRayEntryType, uint64_t))
{
	return install(LUGE_HANDLER_ARGUMENT, (luge_handler)handler);
}

LUGE_EXPORT int __xray_remove_handler_arg1(void)
{
	return install(LUGE_HANDLER_ARGUMENT, 0);
}

LUGE_EXPORT int __xray_set_customevent_handler(void (*handler)(void *, size_t))
{
	return install(LUGE_HANDLER_CUSTOM, (luge_handler)handler);
}

LUGE_EXPORT int __xray_remove_customevent_handler(void)
{
	return install(LUGE_HANDLER_CUSTOM, 0);
}

LUGE_EXPORT int __xray_set_typedevent_handler(void (*handler)(size_t, const void *, size_t))
{
	return install(LUGE_HANDLER_TYPED, (luge_handler)handler);
}

LUGE_EXPORT int __xray_remove_typedevent_handler(void)
{
	return install(LUGE_HANDLER_TYPED, 0);
}

LUGE_EXPORT uint16_t __xray_register_event_type(const char *name)
{
	return is_ready() ? luge_xray_event_type(name) : 0;
}

/* Logging modes. */

static struct luge_xray_selection selected(void)
{
	return is_ready() ? luge_xray_selected() : (struct luge_xray_selection){ 0 };
}

LUGE_EXPORT XRayLogRegisterStatus __xray_log_register_mode(const char *name, XRayLogImpl mode)
{
	return is_ready() ? luge_xray_register_mode(name, mode) : XRAY_INCOMPLETE_IMPL;
}

LUGE_EXPORT XRayLogRegisterStatus __xray_log_select_mode(const char *name)
{
	return is_ready() ? luge_xray_select_mode(name) : XRAY_MODE_NOT_FOUND;
}

LUGE_EXPORT const char *__xray_log_get_current_mode(void)
{
	return selected().name;
}

LUGE_EXPORT void __xray_set_log_impl(XRayLogImpl mode)
{
	if (is_ready())
		luge_xray_set_log_impl(mode);
}

LUGE_EXPORT void __xray_remove_log_impl(void)
{
	if (is_ready())
		luge_xray_remove_log_impl();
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
	const struct luge_xray_selection now = selected();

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
	if (is_ready())
		luge_xray_set_buffer_iterator(next);
}

LUGE_EXPORT void __xray_log_remove_buffer_iterator(void)
{
	__xray_log_set_buffer_iterator(NULL);
}

LUGE_EXPORT XRayLogFlushStatus __xray_log_process_buffers(void (*take)(const char *, XRayBuffer))
{
	const struct luge_xray_selection now = selected();
	XRayBuffer buffer = { NULL, 0 };

	if (!now.calls.log_init)
		return XRAY_LOG_NOT_FLUSHING;
	while (now.iterator && (buffer = now.iterator(buffer)).Data)
		take(now.name, buffer);
	return XRAY_LOG_FLUSHED;
}
