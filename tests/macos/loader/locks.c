/* Each of Darwin's locks is a signature, followed by room that begins as zeros. */
#include "shim.h"

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RECURSIVE_SIGNATURE = 0x32aaaba2, COMPARE_AND_WAIT = 1 };

struct mutex {
	long signature;
	pthread_mutex_t native;
};

struct once {
	long signature;
	pthread_once_t native;
};

SHIM(int, pthread_mutex_init, struct mutex *mutex)
{
	*mutex = (struct mutex){ .native = PTHREAD_MUTEX_INITIALIZER };
	return 0;
}

SHIM(int, pthread_mutex_lock, struct mutex *mutex)
{
	if (mutex->signature == RECURSIVE_SIGNATURE)
		mutex->native.__data.__kind = PTHREAD_MUTEX_RECURSIVE;
	return pthread_mutex_lock(&mutex->native);
}

SHIM(int, pthread_mutex_trylock, struct mutex *mutex)
{
	return pthread_mutex_trylock(&mutex->native);
}

SHIM(int, pthread_mutex_unlock, struct mutex *mutex)
{
	return pthread_mutex_unlock(&mutex->native);
}

/* Rust asks only for the ordinary kind of mutex. */
SHIM(int, pthread_mutexattr_init, void)
{
	return 0;
}

EXPORT(pthread_mutexattr_settype, shim_pthread_mutexattr_init);
EXPORT(pthread_mutexattr_destroy, shim_pthread_mutexattr_init);
EXPORT(pthread_mutex_destroy, shim_pthread_mutexattr_init);

SHIM(long, __ulock_wait, uint32_t operation, uint32_t *word, uint64_t value, uint32_t limit_us)
{
	const struct timespec limit = { limit_us / 1000000, limit_us % 1000000 * 1000L };

	if (operation != COMPARE_AND_WAIT)
		die("unknown way to wait %u", operation);
	return checked(
		syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, limit_us ? &limit : NULL));
}

SHIM(long, __ulock_wake, uint32_t operation, uint32_t *word)
{
	if (operation != COMPARE_AND_WAIT)
		die("unknown way to wake %u", operation);
	return checked(syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, 1));
}

SHIM(int, pthread_once, struct once *once, void (*function)(void))
{
	return pthread_once(&once->native, function);
}

/* Rust parks threads on these, with no time limit. */
SHIM(sem_t *, dispatch_semaphore_create, long value)
{
	sem_t *semaphore = malloc(sizeof *semaphore);

	if (semaphore)
		sem_init(semaphore, 0, (unsigned)value);
	return semaphore;
}

SHIM(long, dispatch_semaphore_wait, sem_t *semaphore)
{
	while (sem_wait(semaphore))
		continue;
	return 0;
}

EXPORT(dispatch_semaphore_signal, sem_post);
EXPORT(dispatch_release, free);
