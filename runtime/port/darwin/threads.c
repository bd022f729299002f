/* os.h for Darwin: threads. */
#include "runtime/port/darwin/thread_facts.h"
#include "runtime/port/os.h"

#include <errno.h>
#include <libproc.h>
#include <pthread/qos.h>
#include <string.h>
#include <unistd.h>

/* Darwin's futex, since macOS 10.12. No header declares it, but libc++ stands on it. */
enum { COMPARE_AND_WAIT = 1 };
int ulock_wait(uint32_t operation, void *word, uint64_t value,
	       uint32_t limit_us) __asm__("___ulock_wait");
int ulock_wake(uint32_t operation, void *word, uint64_t value) __asm__("___ulock_wake");

static uint64_t own_id(void)
{
	uint64_t id = 0;

	pthread_threadid_np(NULL, &id);
	return id;
}

uint32_t luge_os_thread_id(void)
{
	return (uint32_t)own_id();
}

uintptr_t luge_os_stack_top(void)
{
	return (uintptr_t)pthread_get_stackaddr_np(pthread_self());
}

/* Ids are counted in 64 bits from boot. `tid` is the low half of one, taken to be the nearest
 * to our own. */
bool luge_describe_thread(uint32_t tid, struct proc_threadinfo *info)
{
	const uint64_t own = own_id();
	const uint64_t id = own + (uint64_t)(int32_t)(tid - (uint32_t)own);

	return proc_pidinfo(getpid(), PROC_PIDTHREADID64INFO, id, info, sizeof *info) ==
	       sizeof *info;
}

bool luge_os_thread_is_alive(uint32_t tid)
{
	struct proc_threadinfo info;

	errno = 0;
	return luge_describe_thread(tid, &info) || errno != ESRCH;
}

bool luge_os_only_threads_left(const _Atomic unsigned *own)
{
	const unsigned own_before = *own;
	struct proc_taskinfo info;

	return proc_pidinfo(getpid(), PROC_PIDTASKINFO, 0, &info, sizeof info) == sizeof info &&
	       *own == own_before && (unsigned)info.pti_threadnum == own_before;
}

/* A limit of 0 would be none. */
void luge_os_wait(_Atomic uint32_t *word, uint64_t ns)
{
	ulock_wait(COMPARE_AND_WAIT, (void *)word, 0, (uint32_t)(ns / 1000) + 1);
}

void luge_os_wake(_Atomic uint32_t *word)
{
	ulock_wake(COMPARE_AND_WAIT, (void *)word, 0);
}

/* The higher a thread's class, the less its timers are put off to fire together with others. */
void luge_os_wait_precisely(void)
{
	pthread_set_qos_class_self_np(QOS_CLASS_USER_INTERACTIVE, 0);
}

void luge_os_thread_name(uint32_t tid, char name[LUGE_THREAD_NAME_SIZE])
{
	struct proc_threadinfo info;

	if (!luge_describe_thread(tid, &info))
		return;
	strncpy(name, info.pth_name, LUGE_THREAD_NAME_SIZE - 1);
	name[LUGE_THREAD_NAME_SIZE - 1] = '\0';
}

void luge_os_name_this_thread(const char *name)
{
	pthread_setname_np(name);
}
