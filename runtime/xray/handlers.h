/* The handlers of LLVM's API. They get the events of the functions that it has patched. */
#ifndef LUGE_RUNTIME_XRAY_HANDLERS_H
#define LUGE_RUNTIME_XRAY_HANDLERS_H

#include <stdint.h>

enum luge_handler_kind {
	LUGE_HANDLER_PLAIN,    /* (packed id, sled kind) */
	LUGE_HANDLER_ARGUMENT, /* (packed id, sled kind, first argument) */
	LUGE_HANDLER_CUSTOM,   /* (bytes, size) */
	LUGE_HANDLER_TYPED,    /* (type, bytes, size) */
	LUGE_HANDLER_KINDS,
};

/* 0, or a handler's address plus one of these marks, or neither. */
typedef uintptr_t luge_handler;

#define LUGE_HANDLER_IS_BUILTIN ((luge_handler)1 << 63)
#define LUGE_HANDLER_IS_INTEGER ((luge_handler)1 << 62) /* see inspect.h */

/* Added to the kind of a sled whose first argument is given. */
enum { LUGE_WITH_ARGUMENT = 8 };

/* The handler of a built-in mode, of any kind. It is sled code. `kind` is an enum luge_sled_kind.
 * For a function, `number` is its packed id and `value` its first argument; for an event, they are
 * the size of its bytes and its type. */
typedef void luge_builtin_handler(uint32_t kind, uint32_t position, uint32_t number, uint64_t value,
				  const void *bytes);

static inline luge_handler luge_xray_builtin(luge_builtin_handler *handler)
{
	return (luge_handler)handler + LUGE_HANDLER_IS_BUILTIN;
}

extern _Atomic luge_handler luge_handlers[LUGE_HANDLER_KINDS] __attribute__((visibility("hidden")));

/* `handler` may be 0. Returns whether the process has sleds. */
int luge_xray_install(enum luge_handler_kind kind, luge_handler handler);

/* From the first handler that can be left by longjmp or an exception, has those reported to
 * base/running_handler.h. Call it again after each load. Needs the runtime lock. */
void luge_xray_watch_unwinding(void);

#endif
