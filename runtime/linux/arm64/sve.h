#ifndef LUGE_RUNTIME_SVE_H
#define LUGE_RUNTIME_SVE_H

#include <stdbool.h>
#include <sys/auxv.h>

static inline bool luge_os_has_sve(void)
{
	return getauxval(AT_HWCAP) & HWCAP_SVE;
}

#endif
