/* The monotonic clock, straight from the kernel's code in the process. That uses only general
 * registers and little stack, and the program cannot have put its own in the way. */
#ifndef LUGE_RUNTIME_PORT_LINUX_VDSO_H
#define LUGE_RUNTIME_PORT_LINUX_VDSO_H

#include <time.h>

typedef int luge_clock_reader(clockid_t clock, struct timespec *now);

/* Set by luge_vdso_init(). While it is NULL, luge_os_monotonic_ns() makes a system call. */
extern luge_clock_reader *luge_vdso_clock_gettime __attribute__((visibility("hidden")));

void luge_vdso_init(void);

#endif
