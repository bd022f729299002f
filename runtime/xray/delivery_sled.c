#include "runtime/xray/delivery.h"

#include "runtime/base/running_handler.h"
#include "runtime/record/recording.h"
#include "runtime/xray/event_sleds.h"

/* An integer handler has no sleds and calls nothing, so it raises no events and needs no mark. */
__attribute__((always_inline)) static inline void call(uintptr_t a, uintptr_t b, uintptr_t c,
						       luge_handler handler,
						       luge_saving_call *saving_state,
						       uint32_t position)
{
	volatile int *error = luge_os_errno();
	const int saved = *error;

	if (handler & LUGE_HANDLER_IS_INTEGER) {
		((void (*)(uintptr_t, uintptr_t, uintptr_t))(handler - LUGE_HANDLER_IS_INTEGER))(
			a, b, c);
	} else {
		luge_handler_begin(position);
		saving_state(a, b, c, (luge_callee *)handler);
		luge_handler_end();
	}
	*error = saved;
}

/* Apart, so that the usual call need not keep its arguments across another. */
__attribute__((noinline)) static void call_unless_nested(uintptr_t a, uintptr_t b, uintptr_t c,
							 luge_handler handler,
							 luge_saving_call *saving_state,
							 uint32_t position)
{
	if (!luge_handler_encloses(position))
		call(a, b, c, handler, saving_state, position);
}

__attribute__((noinline)) void luge_xray_call_program(uintptr_t a, uintptr_t b, uintptr_t c,
						      luge_handler handler,
						      luge_saving_call *saving_state,
						      uint32_t position)
{
	if (__builtin_expect(luge_handler_may_be_running(), 0))
		call_unless_nested(a, b, c, handler, saving_state, position);
	else
		call(a, b, c, handler, saving_state, position);
}

/* Until there has been a recording, only LLVM's API can have patched the sled. */
static bool is_for_handler(uintptr_t caller)
{
	return !luge_has_recorded() || luge_event_sled_is_wanted(caller);
}

void luge_xray_deliver_event(enum luge_sled_kind kind, uint64_t type, const void *bytes,
			     size_t size, uintptr_t caller)
{
	const uint32_t position = (uint32_t)(uintptr_t)__builtin_frame_address(0);
	const bool is_typed = kind == LUGE_SLED_TYPED_EVENT;
	const luge_handler handler =
		luge_xray_handler(is_typed ? LUGE_HANDLER_TYPED : LUGE_HANDLER_CUSTOM);

	if (!handler || luge_os_local()->inside || !is_for_handler(caller))
		return;
	if (handler & LUGE_HANDLER_IS_BUILTIN)
		luge_xray_as_builtin(handler)(kind, position,
					      size < UINT32_MAX ? (uint32_t)size : UINT32_MAX, type,
					      bytes);
	else if (is_typed)
		luge_xray_call_program(type, (uintptr_t)bytes, size, handler,
				       luge_cpu_call_saving_all, position);
	else
		luge_xray_call_program((uintptr_t)bytes, size, 0, handler, luge_cpu_call_saving_all,
				       position);
}
