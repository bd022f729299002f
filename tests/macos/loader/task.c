/* What the kernel says of a process's threads, and does to them. */
#include "shim.h"
#include "threads.h"
#include "usage.h"
#include "vm.h"

#include <string.h>
#include <unistd.h>

enum { PROC_PIDTASKINFO = 4, PROC_PIDTHREADID64INFO = 15, PAUSE_US = 50 };
enum { TH_STATE_RUNNING = 1, TH_STATE_WAITING = 3 };

struct proc_taskinfo {
	uint64_t sizes_and_times[6];
	int32_t counters[9];
	int32_t thread_count, running_count, priority;
};

struct proc_threadinfo {
	uint64_t user_ns, system_ns; /* in whole microseconds */
	int32_t cpu_usage, policy, run_state, scheduling[5];
	char name[NAME_SIZE];
};

/* A signal that comes as this returns is taken before any of the program's code runs. */
void wait_while_suspended(int signal)
{
	const int saved_errno = errno;

	(void)signal;
	this_thread->is_stopped = true;
	while (this_thread->suspensions)
		usleep(PAUSE_US);
	this_thread->is_stopped = false;
	errno = saved_errno;
}

/* One that has yet to run looks at its count first. */
SHIM(int, thread_suspend, uint32_t port)
{
	struct thread *thread = &threads[port];

	if (!thread->suspensions++ && thread->tid && thread->is_alive)
		tgkill(getpid(), thread->tid, SUSPEND_SIGNAL);
	while (thread->tid && thread->is_alive && !thread->is_stopped)
		usleep(PAUSE_US);
	return thread->is_alive ? KERN_SUCCESS : KERN_INVALID_ARGUMENT;
}

SHIM(int, thread_resume, uint32_t port)
{
	if (threads[port].suspensions-- <= 0)
		die("a thread was resumed that was not suspended");
	return KERN_SUCCESS;
}

static uint32_t list_threads(uint32_t *ports)
{
	uint32_t count = 0;

	for (uint32_t port = 0; port < MOST_THREADS; port++)
		if (threads[port].is_alive)
			ports[count++] = port;
	return count;
}

SHIM(int, task_threads, uint32_t task, uint32_t **ports, uint32_t *count)
{
	(void)task;
	*ports = allocate_pages(NULL, MOST_THREADS * sizeof **ports);
	*count = list_threads(*ports);
	return KERN_SUCCESS;
}

SHIM(int, mach_port_deallocate, void)
{
	return KERN_SUCCESS;
}

/* Returns the size that it has filled in, which is 0 on failure. */
SHIM(int, proc_pidinfo, int pid, int subject, uint64_t id, void *info, int size)
{
	const uint64_t port = id - FIRST_THREAD_ID;
	uint32_t ports[MOST_THREADS];

	if (pid == getpid() && subject == PROC_PIDTASKINFO &&
	    size == sizeof(struct proc_taskinfo)) {
		*(struct proc_taskinfo *)info =
			(struct proc_taskinfo){ .thread_count = (int32_t)list_threads(ports) };
		return size;
	}
	if (pid != getpid() || subject != PROC_PIDTHREADID64INFO ||
	    size != sizeof(struct proc_threadinfo))
		die("unknown proc_pidinfo %d", subject);
	if (port >= MOST_THREADS || !threads[port].is_alive) {
		failure(ESRCH);
		return 0;
	}

	struct proc_threadinfo *facts = info;

	facts->user_ns = thread_cpu_ns(&threads[port]) / 1000 * 1000;
	facts->system_ns = 0;
	facts->run_state = thread_is_runnable(&threads[port]) ? TH_STATE_RUNNING : TH_STATE_WAITING;
	memcpy(facts->name, threads[port].name, NAME_SIZE);
	return size;
}
