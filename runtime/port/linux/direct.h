/* Binds the runtime's calls for files, memory, sockets, time and strings to versions of its own.
 * The C library's can be replaced: by a preloaded library, which may lie to us or not be
 * initialised yet, by a sanitizer, and by the program itself.
 *
 * The build includes this file ahead of every other in libluge. It makes each name below, in that
 * object file only, an alias of the hidden luge_direct_NAME. That is done in the assembler, so it
 * also covers the calls that the compiler adds, and leaves a static program's own calls alone. The
 * address of such a function is ours too, so none of them can be hooked through imports.h.
 *
 * tests/e2e/safety/test_replaced_libc.py lists what the runtime still takes from the C library. */
#ifndef LUGE_RUNTIME_PORT_LINUX_DIRECT_H
#define LUGE_RUNTIME_PORT_LINUX_DIRECT_H
#ifndef __ASSEMBLER__

/* The checking variants have other names, and abort the program. */
#undef _FORTIFY_SOURCE

#include <unistd.h>

/* clang-format off */
__asm__(".irp name, "
	/* direct_calls.c */
	"accept4, bind, clock_gettime, close, connect, flock, getcwd, getentropy, geteuid, "
	"gethostname, getpid, getppid, getsockopt, kill, link, listen, madvise, mprotect, mremap, "
	"munlock, munmap, nanosleep, poll, pthread_sigmask, read, readlink, recvmsg, rename, "
	"sched_yield, sendmsg, shutdown, sigaltstack, sigpending, sigwait, socket, unlink, "
	"usleep, write, "
	/* direct_strings.c */
	"memchr, memcmp, memcpy, memmove, memset, stpcpy, strchr, strcmp, strcspn, strlen, "
	"strncmp, strnlen, strpbrk, strrchr, strspn, strstr\n"
	".set \\name, luge_direct_\\name\n"
	".endr\n"

	/* glibc's headers give these a second name, for large files. */
	".irp name, fallocate, fcntl, fstat, fstatfs, ftruncate, getrlimit, lstat, mkostemp, mmap, "
	"open, pread, pwrite, pwritev, stat\n"
	".set \\name, luge_direct_\\name\n"
	".set \\name\\()64, luge_direct_\\name\n"
	".endr\n"

	/* clang calls this for a memcmp() whose sign is not used. */
	".set bcmp, luge_direct_memcmp");
/* clang-format on */

/* A macro, since the runtime needs the address of the C library's to hook it. */
long luge_direct_syscall(long number, ...);
#define syscall(...) luge_direct_syscall(__VA_ARGS__)

#endif
#endif
