/* Installs the handlers of LLVM's API. */
#ifndef LUGE_RUNTIME_XRAY_HANDLERS_H
#define LUGE_RUNTIME_XRAY_HANDLERS_H

#include "runtime/event/dispatch.h"

/* `slot` is one of luge_handlers, and `handler` may be 0. Returns whether the process has sleds. */
int luge_xray_install(_Atomic luge_handler *slot, luge_handler handler);

/* Whether there has ever been a handler. */
bool luge_xray_has_had_handler(void);

#endif
