/* Included ahead of each test program that is built for musl: what they use of glibc's alone. */
#ifndef MUSL_GLIBC_NAMES_H
#define MUSL_GLIBC_NAMES_H
#ifndef __ASSEMBLER__

#include <limits.h>
#include <ucontext.h>
#include <unistd.h>

/* The scenarios that switch stacks are not run. */
#pragma weak getcontext
#pragma weak makecontext
#pragma weak swapcontext

/* musl always binds a library's symbols in the global scope first. */
#define RTLD_DEEPBIND 0

__attribute__((xray_never_instrument)) static inline void closefrom(int lowest)
{
	enum { HIGHEST_IN_USE = 1024 };

	for (int fd = lowest; fd <= HIGHEST_IN_USE; fd++)
		close(fd);
}

#endif
#endif
