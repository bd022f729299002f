/* The wrappers of the C library's calls. Implemented for each OS. */
#ifndef LUGE_RUNTIME_FEATURES_LIBC_WRAPPERS_H
#define LUGE_RUNTIME_FEATURES_LIBC_WRAPPERS_H

#include <stdbool.h>

/* Sends the loaded images' calls through the wrappers, or no longer. Returns false if there is no C
 * library whose calls can be sent there. Needs the runtime lock. */
bool luge_wrap_libc(bool on);

#endif
