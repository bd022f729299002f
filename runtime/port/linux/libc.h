/* Tells glibc from musl. The build alone cannot, since a libluge.a that was built for glibc may
 * link with either. */
#ifndef LUGE_RUNTIME_PORT_LINUX_LIBC_H
#define LUGE_RUNTIME_PORT_LINUX_LIBC_H

#include "patcher/range.h"

#include <features.h>
#include <stdbool.h>

/* glibc's pthread_atfork() calls it, so even a static program with the runtime has it. */
extern void luge_glibc_function(void) __asm__("__register_atfork") __attribute__((weak));

static inline bool luge_libc_is_musl(void)
{
#ifdef __GLIBC__
	return !luge_glibc_function;
#else
	return true;
#endif
}

/* Whether the runtime's thread-local variables lie at one distance from every thread's pointer.
 * musl keeps no such room for a library that dlopen() loads. */
bool luge_libc_gave_static_tls(void);

/* Whether the pages that this image asks to have protected after relocation must stay writable.
 * musl sets itself up before it has read the page size. Where that varies, it so leaves its own
 * unprotected, and gives their spare bytes to malloc. */
bool luge_libc_may_write_relro(struct luge_range image);

#endif
