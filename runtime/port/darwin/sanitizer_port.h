/* The runtime does not look for ThreadSanitizer here. */
#ifndef LUGE_RUNTIME_PORT_DARWIN_SANITIZER_PORT_H
#define LUGE_RUNTIME_PORT_DARWIN_SANITIZER_PORT_H

#include <stdbool.h>

static inline bool luge_has_thread_sanitizer(void)
{
	return false;
}

static inline void luge_sanitizer_ignore_begin(void)
{
}

static inline void luge_sanitizer_ignore_end(void)
{
}

#endif
