/* usage.h for Darwin. */
#include "runtime/port/usage.h"

#include "common/clock.h"
#include "common/darwin/mach_time.h"
#include "runtime/port/darwin/thread_facts.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

/* Darwin tells how long threads have waited for a CPU only as a sum for the process. A thread takes
 * for its own what that has grown by since its last wait, as far as it fits. */
static void split(struct luge_usage *usage, uint64_t off_ns, struct luge_wait *wait)
{
	struct rusage_info_v4 info = { 0 };

	proc_pid_rusage(getpid(), RUSAGE_INFO_V4, (rusage_info_t *)&info);

	const uint64_t ran = info.ri_user_time + info.ri_system_time;
	const uint64_t queued_ns =
		info.ri_runnable_time > ran ? luge_mach_ns(info.ri_runnable_time - ran) : 0;
	const uint64_t more = queued_ns > usage->preemption ? queued_ns - usage->preemption : 0;

	usage->preemption += more;
	wait->preempted_ns = more < off_ns ? more : off_ns;
	wait->blocked_ns = off_ns - wait->preempted_ns;
	wait->is_estimate = wait->preempted_ns && pthread_is_threaded_np();
}

void luge_os_measure_wait(struct luge_usage *usage, struct luge_wait *wait)
{
	const int saved_errno = errno;
	const uint64_t cpu_ns = luge_posix_clock_ns(CLOCK_THREAD_CPUTIME_ID);
	const uint64_t off_ns = luge_usage_advance(usage, cpu_ns, luge_monotonic_ns(), wait);

	if (off_ns || !wait->wall_ns)
		split(usage, off_ns, wait);
	errno = saved_errno;
}

/* These times come in whole microseconds, so they can seem to have gone back. */
struct luge_wait luge_os_measure_thread(uint32_t tid, struct luge_usage usage)
{
	struct luge_wait wait = { 0 };
	struct proc_threadinfo info;

	if (!luge_describe_thread(tid, &info))
		return wait;

	const uint64_t cpu_ns = info.pth_user_time + info.pth_system_time;
	const uint64_t off_ns = luge_usage_advance(
		&usage, cpu_ns > usage.cpu_ns ? cpu_ns : usage.cpu_ns, luge_monotonic_ns(), &wait);

	if (info.pth_run_state == TH_STATE_RUNNING)
		split(&usage, off_ns, &wait);
	else
		wait.blocked_ns = off_ns;
	return wait;
}
