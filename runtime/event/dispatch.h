/* Where the general trampoline leads: it hands an event to whoever wants it. */
#ifndef LUGE_RUNTIME_EVENT_DISPATCH_H
#define LUGE_RUNTIME_EVENT_DISPATCH_H

#include "runtime/cpu.h"

#include <stdatomic.h>

/* The handlers of LLVM's API, or NULL. They get the functions whose luge_use has `handler` set. */
struct luge_handlers {
	luge_callee *_Atomic plain;    /* (packed id, sled kind) */
	luge_callee *_Atomic argument; /* (packed id, sled kind, first argument) */
	luge_callee *_Atomic custom;   /* (bytes, size) */
	luge_callee *_Atomic typed;    /* (type, bytes, size) */
};

extern struct luge_handlers luge_handlers __attribute__((visibility("hidden")));

/* The frame's address is the event's position. */
void luge_sled_event(uint32_t tag, const struct luge_sled_frame *frame, uint64_t argument,
		     uint32_t *abandoned);
void luge_custom_event(const void *bytes, size_t size);
void luge_typed_event(uint64_t type, const void *bytes, size_t size);

#endif
