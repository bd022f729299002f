/* Calls the handlers. All is sled code. */
#ifndef LUGE_RUNTIME_XRAY_DELIVERY_H
#define LUGE_RUNTIME_XRAY_DELIVERY_H

#include "common/llvm_log.h"
#include "runtime/port/cpu.h"
#include "runtime/xray/handlers.h"
#include "runtime/xray/objects.h"

#include <stdatomic.h>

/* Acquire, paired with the store in luge_xray_install(): the handler sees its own set-up. */
static inline luge_handler luge_xray_handler(enum luge_handler_kind kind)
{
	return atomic_load_explicit(&luge_handlers[kind], memory_order_acquire);
}

static inline luge_builtin_handler *luge_xray_as_builtin(luge_handler handler)
{
	return (luge_builtin_handler *)(handler - LUGE_HANDLER_IS_BUILTIN);
}

/* One of the two ways to call out that port/cpu.h offers. */
typedef void luge_saving_call(uintptr_t a, uintptr_t b, uintptr_t c, luge_callee *callee);

/* Calls a handler of the program's, unless the event at `position` comes from inside one, and keeps
 * errno. All but a handler that is marked as using only general registers go by `saving_state`. */
void luge_xray_call_program(uintptr_t a, uintptr_t b, uintptr_t c, luge_handler handler,
			    luge_saving_call *saving_state, uint32_t position);

/* An entry or exit of the module's function `index`, counted from 0. `tag` is the sled's. */
__attribute__((always_inline)) static inline void
luge_xray_deliver_call(const struct luge_module *module, uint32_t index, uint32_t tag,
		       uint32_t position, uint64_t argument)
{
	const uint32_t packed_id =
		luge_llvm_pack_id((uint32_t)*luge_xray_number_of(module), index + 1);
	const bool has_argument = tag & LUGE_TAG_ARGUMENT;
	const unsigned kind = has_argument ? LUGE_SLED_ENTRY_ARGUMENT : (tag & 3) - 1;
	const luge_handler for_argument =
		has_argument ? luge_xray_handler(LUGE_HANDLER_ARGUMENT) : 0;
	const luge_handler handler =
		for_argument ? for_argument : luge_xray_handler(LUGE_HANDLER_PLAIN);

	if (handler & LUGE_HANDLER_IS_BUILTIN)
		luge_xray_as_builtin(handler)(kind + (for_argument ? LUGE_WITH_ARGUMENT : 0),
					      position, packed_id, argument, NULL);
	else if (handler)
		luge_xray_call_program((uintptr_t)(int32_t)packed_id, kind, argument, handler,
				       luge_cpu_call_at_boundary, position);
}

/* A custom or typed event. `caller` is the return address into its sled. */
void luge_xray_deliver_event(enum luge_sled_kind kind, uint64_t type, const void *bytes,
			     size_t size, uintptr_t caller);

#endif
