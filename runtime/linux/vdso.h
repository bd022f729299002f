#ifndef LUGE_RUNTIME_LINUX_VDSO_H
#define LUGE_RUNTIME_LINUX_VDSO_H

/* Until this has been called, luge_os_monotonic_ns() makes a system call. */
void luge_vdso_init(void);

#endif
