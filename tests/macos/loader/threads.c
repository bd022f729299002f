/* pthreads. A pthread_t is glibc's. */
#include "threads.h"

#include "shim.h"
#include "thread_storage.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { DEFAULT_STACK_SIZE = 512 << 10 };

struct darwin_attributes {
	long signature;
	size_t stack_size;
};

struct thread threads[MOST_THREADS];
_Thread_local struct thread *this_thread;

static struct thread *new_thread(void)
{
	static atomic_uint count;
	const unsigned index = ++count; /* port 0 is no port */

	if (index >= MOST_THREADS)
		die("too many threads");
	threads[index].is_alive = true;
	return &threads[index];
}

static void begin(struct thread *thread)
{
	this_thread = thread;
	thread_storage_begin();
	thread->tid = gettid();
}

/* Darwin turns a thread's signals off before it runs the destructors. */
static void end(void)
{
	sigset_t all;

	sigfillset(&all);
	sigdelset(&all, SUSPEND_SIGNAL);
	sigdelset(&all, SIGSEGV);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	thread_storage_end();
	this_thread->is_alive = false;
}

static void forget_other_threads(void)
{
	for (size_t i = 0; i < MOST_THREADS; i++)
		threads[i].is_alive = &threads[i] == this_thread;
	this_thread->tid = gettid();
}

void adopt_main_thread(void)
{
	const struct sigaction action = { .sa_handler = wait_while_suspended,
					  .sa_flags = SA_RESTART };

	sigaction(SUSPEND_SIGNAL, &action, NULL);
	pthread_atfork(NULL, NULL, forget_other_threads);
	begin(new_thread());
}

static void *run_thread(void *argument)
{
	struct thread *thread = argument;

	begin(thread);
	wait_while_suspended(0);
	pthread_sigmask(SIG_SETMASK, &thread->mask, NULL);

	void *result = thread->body(thread->argument);

	end();
	return result;
}

/* No handler may run in it before it has its slots. */
SHIM(int, pthread_create, pthread_t *handle, const struct darwin_attributes *darwin,
     void *(*body)(void *), void *argument)
{
	struct thread *thread = new_thread();
	pthread_attr_t attributes;
	sigset_t all;

	thread->body = body;
	thread->argument = argument;
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, NULL, &thread->mask);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &all);
	pthread_attr_setstacksize(&attributes, darwin ? darwin->stack_size : DEFAULT_STACK_SIZE);
	if (pthread_create(handle, &attributes, run_thread, thread))
		die("cannot start a thread");
	pthread_attr_destroy(&attributes);
	return 0;
}

SHIM(void, pthread_exit, void *result)
{
	end();
	pthread_exit(result);
}

EXPORT(pthread_join, pthread_join);
EXPORT(pthread_detach, pthread_detach);

SHIM(int, pthread_attr_init, struct darwin_attributes *attributes)
{
	attributes->stack_size = DEFAULT_STACK_SIZE;
	return 0;
}

SHIM(int, pthread_attr_setstacksize, struct darwin_attributes *attributes, size_t size)
{
	attributes->stack_size = size;
	return 0;
}

SHIM(int, pthread_attr_destroy, void)
{
	return 0;
}

/* Nothing can cancel a thread here. */
SHIM(int, pthread_setcancelstate, int state, int *before)
{
	if (before)
		*before = state;
	return 0;
}

SHIM(int, pthread_setname_np, const char *name)
{
	snprintf(this_thread->name, NAME_SIZE, "%s", name);
	return 0;
}

/* Linux has no such classes. */
/* Whether a second thread has ever been made. */
SHIM(int, pthread_is_threaded_np, void)
{
	return threads[1].body != NULL;
}

SHIM(int, pthread_set_qos_class_self_np, void)
{
	return 0;
}

/* The next four are only ever asked about the calling thread. */

SHIM(uint32_t, pthread_mach_thread_np, void)
{
	return (uint32_t)(this_thread - threads);
}

SHIM(int, pthread_threadid_np, pthread_t handle, uint64_t *id)
{
	(void)handle;
	*id = FIRST_THREAD_ID + (uint64_t)(this_thread - threads);
	return 0;
}

static char *stack_of(pthread_t handle, size_t *size)
{
	pthread_attr_t attributes;
	void *lowest = NULL;

	pthread_getattr_np(handle, &attributes);
	pthread_attr_getstack(&attributes, &lowest, size);
	pthread_attr_destroy(&attributes);
	return lowest;
}

SHIM(size_t, pthread_get_stacksize_np, pthread_t handle)
{
	size_t size = 0;

	stack_of(handle, &size);
	return size;
}

SHIM(void *, pthread_get_stackaddr_np, pthread_t handle)
{
	size_t size = 0;
	char *lowest = stack_of(handle, &size);

	return lowest + size;
}
