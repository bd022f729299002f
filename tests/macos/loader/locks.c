/* Each of Darwin's locks is a signature, followed by room that begins as zeros. */
#include "shim.h"

#include <linux/futex.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { RECURSIVE_SIGNATURE = 0x32aaaba2 };

struct mutex {
	long signature;
	pthread_mutex_t native;
};

struct condition {
	long signature;
	atomic_uint signals;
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

SHIM(int, pthread_cond_signal, struct condition *condition)
{
	condition->signals++;
	syscall(SYS_futex, &condition->signals, FUTEX_WAKE_PRIVATE, 1);
	return 0;
}

SHIM(int, pthread_cond_timedwait, struct condition *condition, struct mutex *mutex,
     const struct timespec *until)
{
	const unsigned seen = condition->signals;

	pthread_mutex_unlock(&mutex->native);

	const bool is_late = syscall(SYS_futex, &condition->signals,
				     FUTEX_WAIT_BITSET_PRIVATE | FUTEX_CLOCK_REALTIME, seen, until,
				     NULL, FUTEX_BITSET_MATCH_ANY) &&
			     errno == ETIMEDOUT;

	pthread_mutex_lock(&mutex->native);
	return is_late ? error_to_darwin(ETIMEDOUT) : 0;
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
