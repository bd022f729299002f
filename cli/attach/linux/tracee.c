#include "cli/attach/linux/tracee.h"

#include "cli/attach/linux/access.h"
#include "cli/attach/linux/proc.h"
#include "cli/attach/linux/register_set.h"
#include "cli/attach/linux/tracer.h"
#include "common/clock.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The kernel restarts other calls after a stop. These fail with EINTR, and have then done nothing:
 * those from `read` on only on a socket that has a timeout. */
static const long calls_that_stops_break[] = {
#ifdef SYS_epoll_wait
	SYS_epoll_wait,
#endif
	SYS_epoll_pwait, CALL_EPOLL_PWAIT2, SYS_rt_sigtimedwait, SYS_semop,
	SYS_semtimedop,  SYS_io_getevents,  CALL_IO_URING_ENTER, SYS_read,
	SYS_readv,       SYS_preadv2,       SYS_recvfrom,        SYS_recvmsg,
	SYS_recvmmsg,    SYS_write,         SYS_writev,          SYS_pwritev2,
	SYS_sendto,      SYS_sendmsg,       SYS_sendmmsg,        SYS_sendfile,
	SYS_splice,      SYS_accept,        SYS_accept4,         SYS_connect,
};

struct tracee tracee_seize(pid_t tid)
{
	if (ptrace(PTRACE_SEIZE, tid, NULL, (uintptr_t)PTRACE_O_TRACESYSGOOD)) {
		const int error = errno;

		if (error != ESRCH && !proc_has_ended(tid))
			access_fail(tid, error);
		return (struct tracee){ .tid = tid, .state = TRACEE_GONE };
	}
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	return (struct tracee){ .tid = tid, .state = TRACEE_STOPPING };
}

/* Any kind of stop uses up a request to stop, so it is made anew. */
static void pass_on(pid_t tid, int signal)
{
	ptrace(PTRACE_INTERRUPT, tid, NULL, NULL);
	ptrace(PTRACE_CONT, tid, NULL, (uintptr_t)signal);
}

void tracee_stop_again(struct tracee *tracee)
{
	pass_on(tracee->tid, 0);
	tracee->state = TRACEE_STOPPING;
}

static void note_stop(struct tracee *tracee)
{
	cpu_registers *registers = &tracee->registers;
	const size_t size =
		register_set_read(tracee->tid, NT_PRSTATUS, registers, sizeof *registers);

	if (!size)
		return; /* it has been killed, which the next wait shows */
	if (size != sizeof *registers)
		tracer_fail("it runs 32-bit code, which luge does not trace: use a 64-bit build");

	const long failed = cpu_failed_call(tracee->tid, registers);

	for (size_t i = 0; i < sizeof calls_that_stops_break / sizeof(long); i++)
		if (failed == calls_that_stops_break[i])
			cpu_retry_call(tracee->tid, registers);
	tracee->state = TRACEE_STOPPED;
}

/* Returns false if the thread had nothing to report. */
static bool take_report(struct tracee *tracee)
{
	int status;
	const pid_t reporter = waitpid(tracee->tid, &status, __WALL | WNOHANG);

	if (!reporter)
		return false;
	if (reporter < 0 || !WIFSTOPPED(status))
		tracee->state = TRACEE_GONE;
	else if (status >> 16 == PTRACE_EVENT_STOP)
		note_stop(tracee);
	else
		pass_on(tracee->tid, WSTOPSIG(status));
	return true;
}

/* The end of a first thread is not reported while others live, so that is looked for. */
bool tracee_await(struct tracee *tracee, uint64_t deadline_ns)
{
	const struct timespec step = { .tv_nsec = 2000000 };
	sigset_t reports;

	sigemptyset(&reports);
	sigaddset(&reports, SIGCHLD);
	while (tracee->state == TRACEE_STOPPING) {
		if (take_report(tracee))
			continue;
		if (luge_monotonic_ns() >= deadline_ns)
			break;
		if (sigtimedwait(&reports, NULL, &step) < 0 && proc_has_ended(tracee->tid) &&
		    !take_report(tracee))
			tracee->state = TRACEE_GONE;
	}
	return tracee->state == TRACEE_STOPPED;
}

void tracee_release(struct tracee *tracee)
{
	if (tracee->state != TRACEE_STOPPED)
		return;
	ptrace(PTRACE_DETACH, tracee->tid, NULL, NULL);
	tracee->state = TRACEE_GONE;
}
