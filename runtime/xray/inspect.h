/* Saving the vector registers costs more than all the rest of calling a handler, so it is skipped
 * for one whose code shows that it cannot touch them. */
#ifndef LUGE_RUNTIME_XRAY_INSPECT_H
#define LUGE_RUNTIME_XRAY_INSPECT_H

#include <stdbool.h>
#include <stdint.h>

/* Whether the function is a short one, in a loaded image, that has no sleds, calls nothing and uses
 * only general registers on every path. Needs luge_modules_hold(). */
bool luge_is_integer_function(uintptr_t function);

#endif
