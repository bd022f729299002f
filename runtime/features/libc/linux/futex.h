/* Rust's locks, and C++'s waits on atomics, reach the kernel through syscall(). */
#ifndef LUGE_RUNTIME_FEATURES_LIBC_LINUX_FUTEX_H
#define LUGE_RUNTIME_FEATURES_LIBC_LINUX_FUTEX_H

#include "runtime/features/libc/linux/traced_call.h"

/* The hook of syscall() jumps here for SYS_futex, unless it is NULL. */
extern luge_libc_function *volatile luge_futex_wrapper __attribute__((visibility("hidden")));

#endif
