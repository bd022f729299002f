#ifndef LUGE_RUNTIME_SVE_H
#define LUGE_RUNTIME_SVE_H

#include <stdbool.h>

/* Apple's CPUs have it only in streaming mode. */
static inline bool luge_os_has_sve(void)
{
	return false;
}

#endif
