/* What each OS provides beyond POSIX, in its folder. Functions that return an int return 0 or
 * -errno. None may call malloc or take a lock unless it says so. Its os_port.h adds, inline and as
 * sled code (see cpu.h):
 *
 *   luge_os_local()                        this thread's struct luge_local
 *   luge_os_errno()                        the address of this thread's errno
 *   luge_os_may(calls)                     whether this thread may make them: see calls.h
 *   luge_os_all_may(calls)                 the same for every thread; not sled code
 *   LUGE_OS_CALLS_KEEP_VECTORS             whether the next three are sled code too
 *   luge_os_block_signals(&luge_signals)   all that are not faults; gives the mask before
 *   luge_os_restore_signals(&luge_signals)
 *   luge_os_allocate(size)                 zeroed pages, or NULL; munmap frees them
 *
 * Its asm_port.h has the assembler's spellings, and CPU/abi_port.h what differs by CPU as well. */
#ifndef LUGE_RUNTIME_PORT_OS_H
#define LUGE_RUNTIME_PORT_OS_H

#include "os_port.h"

#include <pthread.h>
#include <string.h>
#include <sys/types.h>

enum { LUGE_THREAD_NAME_SIZE = 32 };

/* Once, before anything in os_port.h is used. Gives the distance of struct luge_local from the
 * thread pointer. -ENOEXEC if the runtime was loaded too late to have one. */
int luge_os_init(intptr_t *local_offset);

/* Whether the program runs with more rights than whoever set its environment. */
bool luge_os_is_privileged(void);

/* NULL until the C library has been initialised. */
char **luge_os_environment(void);

/* The slot of the environment that holds "NAME=...", given "NAME=", or NULL. */
static inline char **luge_os_environment_slot(const char *prefix)
{
	const size_t size = strlen(prefix);

	for (char **slot = luge_os_environment(); slot && *slot; slot++)
		if (!strncmp(*slot, prefix, size))
			return slot;
	return NULL;
}

/* Copies the arguments, each ended by NUL, as far as they fit. Returns their size. */
size_t luge_os_command_line(char *text, size_t size);

/* Whether the counter is steady and the same on every core. */
bool luge_os_counter_is_trusted(void);

/* The monotonic clock, without running any code that the program could have put in its way.
 * With LUGE_OS_CALLS_KEEP_VECTORS it is sled code. */
uint64_t luge_os_monotonic_ns(void);

/* The same as of the kernel's last tick, which takes neither the counter nor a system call. 0 if
 * there is no such way. */
uint64_t luge_os_coarse_ns(void);

/* In the child of a fork, before anything else here. */
void luge_os_forked(void);

/* Where the OS can, the child of any fork finds these pages zeroed. */
void luge_os_wipe_on_fork(void *pages, size_t size);

/* Takes pages out of what mlockall() holds, whose limit is the program's to use. */
void luge_os_unlock_pages(void *pages, size_t size);

/* The same in processes whose pids mean the same, and in no others. 0 if that is not known. */
uint64_t luge_os_pid_namespace(void);

/* A hint that a file will be written in this range. It does not change the file's size. */
void luge_os_expect_writes(int fd, uint64_t offset, uint64_t size);

/* These two work in any sandbox. */
uint32_t luge_os_process_id(void);
uint32_t luge_os_thread_id(void);

/* About where the stack that the calling thread was born with begins. */
uintptr_t luge_os_stack_top(void);

/* True if that cannot be told. */
bool luge_os_thread_is_alive(uint32_t tid);

/* Whether the process has no threads but those that `*own` counts, the caller among them. */
bool luge_os_only_threads_left(const _Atomic unsigned *own);

/* Waits until `word` is woken, unless it is no longer 0, or for `ns` on a clock that cannot be set.
 * It may return early. Waking is async-signal-safe, which a condition variable is not. */
void luge_os_wait(_Atomic uint32_t *word, uint64_t ns);
void luge_os_wake(_Atomic uint32_t *word);

/* Asks that the calling thread's waits end on time, and not when it suits the system. */
void luge_os_wait_precisely(void);

/* Leaves `name` alone if the thread has gone. */
void luge_os_thread_name(uint32_t tid, char name[LUGE_THREAD_NAME_SIZE]);
void luge_os_name_this_thread(const char *name);

/* Whether pthread_setspecific() on this key never allocates. */
bool luge_os_key_is_preallocated(pthread_key_t key);

/* Where the OS can, has the loaded images call `before` ahead of _exit, exec and their kin, which
 * run no exit handlers, and `failed`, which may be NULL, if an exec returns. There is room for two
 * such pairs. Call it again after each load, one thread at a time. */
void luge_os_hook_exits(void (*before)(void), void (*failed)(void));

#endif
