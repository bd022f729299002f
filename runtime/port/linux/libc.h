/* Where glibc and musl differ in what the runtime relies on. musl has no macro of its own. */
#ifndef LUGE_RUNTIME_PORT_LINUX_LIBC_H
#define LUGE_RUNTIME_PORT_LINUX_LIBC_H

#include <features.h>
#include <stdbool.h>

#ifdef __GLIBC__
#define LUGE_LIBC_IS_MUSL false
#else
#define LUGE_LIBC_IS_MUSL true
#endif

/* setuid() and its kin send this to every thread, and wait until each has handled it. */
#define LUGE_LIBC_SET_ID_SIGNAL (LUGE_LIBC_IS_MUSL ? 34 : 33)

#endif
