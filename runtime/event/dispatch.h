/* Where the general trampoline leads: it hands an event to whoever wants it. */
#ifndef LUGE_RUNTIME_EVENT_DISPATCH_H
#define LUGE_RUNTIME_EVENT_DISPATCH_H

#include "runtime/cpu.h"
#include "runtime/module.h"

#include <stdatomic.h>

/* Added to the kind of a sled whose first argument is given. */
enum { LUGE_WITH_ARGUMENT = 8 };

/* A handler of the runtime's own, which is fit to run straight from a sled. `kind` is an enum
 * luge_sled_kind. For a function, `number` is its packed id and `value` its first argument; for an
 * event, they are the size of its bytes and its type. */
typedef void luge_bare_handler(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
			       const void *bytes);

/* 0, or a handler's address plus one of these marks, or neither. */
typedef uintptr_t luge_handler;

#define LUGE_HANDLER_IS_BARE ((luge_handler)1 << 63)
#define LUGE_HANDLER_IS_INTEGER ((luge_handler)1 << 62) /* it uses only general registers */

/* The handlers of LLVM's API. They get the functions whose luge_use has `handler` set. */
struct luge_handlers {
	_Atomic luge_handler plain;    /* (packed id, sled kind) */
	_Atomic luge_handler argument; /* (packed id, sled kind, first argument) */
	_Atomic luge_handler custom;   /* (bytes, size) */
	_Atomic luge_handler typed;    /* (type, bytes, size) */
};

extern struct luge_handlers luge_handlers __attribute__((visibility("hidden")));

/* An event sled has no room for a tag, so its function is found by its address. */
struct luge_event_sleds {
	const struct luge_event_sleds *next;
	const struct luge_module *module;
	size_t count;
	struct luge_event_sled {
		uintptr_t address; /* as linked */
		uint32_t function; /* counted from 0 */
	} sleds[];
};

/* One for each module that has any, once there has been a handler for them. It only grows. */
extern const struct luge_event_sleds *_Atomic luge_event_sleds
	__attribute__((visibility("hidden")));

/* The frame's address is the event's position. */
void luge_sled_event(uint32_t tag, const struct luge_sled_frame *frame, uint64_t argument,
		     uint32_t *abandoned);

/* `caller` is the return address into the sled. A custom event has no third operand. */
void luge_custom_event(const void *bytes, size_t size, uintptr_t unused, uintptr_t caller);
void luge_typed_event(uint64_t type, const void *bytes, size_t size, uintptr_t caller);

#endif
