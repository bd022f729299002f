#include "cli/attach/linux/own_thread.h"

#include "cli/attach/linux/safe_point.h"
#include "cli/attach/linux/tracer.h"
#include "common/attach.h"
#include "common/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SEARCH_NS 3000000000ULL

/* The new thread begins in sleep(), and waits there to be taken. */
enum { SLEEP_S = 10, GAP_US = 200 };

/* Which threads to try, the best first. One that waits loses nothing by the loan. One that sleeps
 * in any other call is left alone as long as can be: a stop cuts a write short. */
enum prospect { WAITS, RUNS, SLEEPS_ELSEWHERE, NONE };

/* The file has "running", or the call's number, its six arguments, sp and pc. */
static enum prospect prospect_of(const struct target *target, pid_t tid)
{
	const int fd = proc_open(tid, "syscall", O_RDONLY);
	struct system_call call;
	char text[256] = "";
	char *at = text;

	if (fd >= 0 && read(fd, text, sizeof text - 1) < 0)
		*text = '\0';
	if (fd >= 0)
		close(fd);
	if (!*text || *text == 'r')
		return RUNS;
	call.number = strtol(at, &at, 10);
	for (size_t i = 0; i < CPU_ARGUMENTS; i++)
		call.arguments[i] = strtoull(at, &at, 16);

	const uint64_t pc = strtoull(strrchr(text, ' ') ? strrchr(text, ' ') : at, NULL, 16);

	/* A thread in an uninterruptible wait would not stop until that is over. */
	if (*proc_status(tid, "State") != 'S')
		return NONE;
	if (safe_point_is_wait(target, &call, pc))
		return WAITS;
	return target_may_hold_locks_at(target, pc) ? NONE : SLEEPS_ELSEWHERE;
}

/* Returns the new thread, or 0 if this one is at no safe point. */
static pid_t try_to_start_from(const struct target *target, pid_t tid,
			       const struct mappings *mappings)
{
	static struct loan loan;
	const pid_t inner_id = proc_inner_id(tid);
	struct tracee thread = tracee_seize(tid);
	int error = 0;

	if (!tracee_await(&thread, UINT64_MAX))
		return 0;
	if (cpu_has_shadow_stack(tid))
		tracer_fail(
			"it runs with a shadow stack, which forbids calls from outside: turn that "
			"off, " OR_USE_CONTROL);

	const bool is_safe = loan_prepare(&loan, target, &thread) &&
			     safe_point_is_reached(&loan, mappings, inner_id);

	if (is_safe)
		error = (int)LOAN_CALL(&loan, target->pthread_create, loan.scratch, 0,
				       target->sleep, SLEEP_S);
	loan_end(&loan);
	if (is_safe && (error || !loan.last_born))
		tracer_fail(
			"it cannot start a thread (%s): raise its limits on processes and memory",
			strerror(error));
	return is_safe ? loan.last_born : 0;
}

/* The first thread comes last. The kernel decides by that one whether a signal to the process is
 * ignored, and drops none while it is traced. */
static pid_t start(const struct target *target)
{
	const uint64_t deadline_ns = luge_monotonic_ns() + SEARCH_NS;
	struct thread_ids threads = { 0 };
	struct mappings mappings = { 0 };
	pid_t born = 0;

	for (enum prospect worst = WAITS; !born; worst += worst < SLEEPS_ELSEWHERE) {
		const pid_t living = proc_living_thread(target->pid);

		if (!living)
			tracer_fail("it has ended");
		if (luge_monotonic_ns() > deadline_ns)
			tracer_fail("none of its threads came to a safe point, outside the C "
				    "library, the "
				    "allocator and signal handlers: try again, " OR_USE_CONTROL);
		proc_list_threads(target->pid, &threads);
		proc_list_mappings(living, &mappings);
		for (size_t i = threads.count; i-- && !born;)
			if (prospect_of(target, threads.items[i]) <= worst)
				born = try_to_start_from(target, threads.items[i], &mappings);
		if (!born)
			usleep(GAP_US);
	}
	free(threads.items);
	free(mappings.items);
	return born;
}

static bool sleeps(const struct target *target, pid_t tid)
{
	if (proc_has_ended(tid))
		tracer_fail(
			"it ended, or ended luge's thread, while luge was attaching: try again");
	return prospect_of(target, tid) == WAITS;
}

/* The sleep is made again after the loan, from the time that is zeroed here. */
static bool take(struct loan *loan, const struct target *target, struct tracee *thread)
{
	const struct timespec no_time = { 0 };

	if (!tracee_await(thread, UINT64_MAX) || !loan_prepare(loan, target, thread) ||
	    (loan->call.number != SYS_clock_nanosleep && loan->call.number != SYS_nanosleep)) {
		tracee_release(thread);
		return false;
	}
	memory_write(target->memory,
		     loan->call.arguments[loan->call.number == SYS_nanosleep ? 0 : 2], &no_time,
		     sizeof no_time);
	cpu_repeat_call(&loan->registers);
	return true;
}

struct loan *own_thread_start(const struct target *target)
{
	static struct tracee thread;
	static struct loan loan;
	const pid_t tid = start(target);

	do {
		while (!sleeps(target, tid))
			usleep(GAP_US);
		thread = tracee_seize(tid);
	} while (!take(&loan, target, &thread));
	LOAN_CALL(&loan, target->pthread_detach, LOAN_CALL(&loan, target->pthread_self, 0));
	LOAN_SYSTEM_CALL(&loan, SYS_prctl, PR_SET_NAME,
			 loan_pass(&loan, LUGE_ATTACHING_THREAD, sizeof LUGE_ATTACHING_THREAD));
	return &loan;
}
