#include "runtime/xray/delivery.h"

#include "runtime/port/os.h"
#include "runtime/record/recording.h"
#include "runtime/xray/event_sleds.h"

__attribute__((noinline)) void
luge_xray_call_program(uintptr_t a, uintptr_t b, uintptr_t c, luge_handler handler,
		       void (*saving_state)(uintptr_t, uintptr_t, uintptr_t, luge_callee *))
{
	volatile int *error = luge_os_errno();
	const int saved = *error;

	if (handler & LUGE_HANDLER_IS_INTEGER)
		((void (*)(uintptr_t, uintptr_t, uintptr_t))(handler - LUGE_HANDLER_IS_INTEGER))(
			a, b, c);
	else
		saving_state(a, b, c, (luge_callee *)handler);
	*error = saved;
}

/* Until there has been a recording, only LLVM's API can have patched the sled. */
static bool is_for_handler(uintptr_t caller)
{
	return !luge_has_recorded() || luge_event_sled_is_wanted(caller);
}

void luge_xray_deliver_event(enum luge_sled_kind kind, uint64_t type, const void *bytes,
			     size_t size, uintptr_t caller)
{
	const bool is_typed = kind == LUGE_SLED_TYPED_EVENT;
	const luge_handler handler =
		luge_xray_handler(is_typed ? LUGE_HANDLER_TYPED : LUGE_HANDLER_CUSTOM);

	if (!handler || luge_os_local()->inside || !is_for_handler(caller))
		return;
	if (handler & LUGE_HANDLER_IS_BUILTIN)
		luge_xray_as_builtin(handler)(kind, (uint32_t)(uintptr_t)__builtin_frame_address(0),
					      size < UINT32_MAX ? (uint32_t)size : UINT32_MAX, type,
					      bytes);
	else if (is_typed)
		luge_xray_call_program(type, (uintptr_t)bytes, size, handler,
				       luge_cpu_call_saving_all);
	else
		luge_xray_call_program((uintptr_t)bytes, size, 0, handler,
				       luge_cpu_call_saving_all);
}
