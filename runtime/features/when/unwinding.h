/* Hears of exceptions and of longjmp, which leave calls without an exit, and tells timing.h and
 * base/running_handler.h. Implemented for each OS. */
#ifndef LUGE_RUNTIME_FEATURES_WHEN_UNWINDING_H
#define LUGE_RUNTIME_FEATURES_WHEN_UNWINDING_H

/* Call it again after each load. Needs the runtime lock. */
void luge_hook_unwinding(void);

#endif
