/* Gives the runtime a counter that is slow or jumps, by trapping RDTSC. The vDSO's own readings
 * stay true, and so does the monotonic clock. Each timed function prints its name and how long it
 * took by that clock, from inside and from outside, in nanoseconds.
 *
 * Usage: odd_counter slow_child | suspend | step_back */
#include <luge.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>
#include <x86intrin.h>

#define TRACED __attribute__((noinline))
#define UNTRACED __attribute__((xray_never_instrument))

enum { VDSO_SIZE = 16 << 10, NAP_US = 100000 };

static uint64_t divisor = 1;
static int64_t offset;
static uint64_t inside_ns;

UNTRACED static void answer(int signal, siginfo_t *info, void *context)
{
	greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
	const uintptr_t at = (uintptr_t)registers[REG_RIP];
	const int is_rdtscp = ((const uint8_t *)at)[1] == 0x01;

	(void)signal;
	(void)info;
	prctl(PR_SET_TSC, PR_TSC_ENABLE);

	uint64_t ticks = __rdtsc();

	prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
	if (at - getauxval(AT_SYSINFO_EHDR) >= VDSO_SIZE)
		ticks = ticks / divisor + (uint64_t)offset;
	registers[REG_RAX] = (greg_t)(ticks & UINT32_MAX);
	registers[REG_RDX] = (greg_t)(ticks >> 32);
	if (is_rdtscp)
		registers[REG_RCX] = 0;
	registers[REG_RIP] += 2 + is_rdtscp;
}

UNTRACED static void trap_counter(void)
{
	sigaction(SIGSEGV, &(struct sigaction){ .sa_sigaction = answer, .sa_flags = SA_SIGINFO },
		  NULL);
	prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
}

UNTRACED static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

UNTRACED static void nap(void)
{
	const uint64_t start = now_ns();

	usleep(NAP_US);
	inside_ns = now_ns() - start;
}

TRACED void before(void)
{
	nap();
	__asm__ volatile("");
}

TRACED void after(void)
{
	nap();
	__asm__ volatile("");
}

UNTRACED static void time_call(const char *name, void (*function)(void))
{
	const uint64_t start = now_ns();

	function();
	dprintf(STDOUT_FILENO, "%s %lu %lu\n", name, inside_ns, now_ns() - start);
}

UNTRACED int main(int argc, char **argv)
{
	if (argc < 2)
		return 2;
	time_call("before", before);
	if (!strcmp(argv[1], "slow_child")) {
		if (fork())
			return wait(NULL) < 0;
		divisor = 40;
	} else {
		/* Minutes ahead or seconds back, at any likely rate. */
		offset = strcmp(argv[1], "suspend") ? -(INT64_C(1) << 34) : INT64_C(1) << 39;
	}
	trap_counter();
	time_call("after", after);
	if (divisor > 1)
		_exit(0);
	if (argc > 2)
		return luge_snapshot(argv[2], 0) != 0;
	return 0;
}
