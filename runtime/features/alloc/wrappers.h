/* The wrappers of the malloc family and of C++'s operators, which append the records. Implemented
 * for each OS. */
#ifndef LUGE_RUNTIME_FEATURES_ALLOC_WRAPPERS_H
#define LUGE_RUNTIME_FEATURES_ALLOC_WRAPPERS_H

#include <stdbool.h>

/* Sends the loaded images' calls through the wrappers, or no longer. Returns false if it finds none
 * to send there. Needs the runtime lock. */
bool luge_wrap_allocator(bool on);

#endif
