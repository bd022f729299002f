/* usage: waits SCENARIO. Prints, for each function that it judges, the time that it took in all and
 * its CPU time, by the system's own clocks. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))
#define UNTRACED __attribute__((xray_never_instrument))

enum { MS = 1000000, NAPS = 20, IDLERS = 3 };

static volatile long sink;

UNTRACED static long clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

UNTRACED static void rest(long ns)
{
	nanosleep(&(struct timespec){ 0, ns }, NULL);
}

UNTRACED static void burn(long ns)
{
	for (const long start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	     clock_ns(CLOCK_THREAD_CPUTIME_ID) - start < ns;)
		for (int i = 0; i < 2000; i++)
			sink++;
}

struct account {
	const char *name;
	long wall_ns;
	long cpu_ns;
};

static struct account accounts[] = { { "nap", 0, 0 }, { "spin", 0, 0 }, { "both", 0, 0 } };

UNTRACED static void judge(struct account *account, long rest_ns, long burn_ns)
{
	account->wall_ns -= clock_ns(CLOCK_MONOTONIC);
	account->cpu_ns -= clock_ns(CLOCK_THREAD_CPUTIME_ID);
	if (rest_ns)
		rest(rest_ns);
	if (burn_ns)
		burn(burn_ns);
	account->cpu_ns += clock_ns(CLOCK_THREAD_CPUTIME_ID);
	account->wall_ns += clock_ns(CLOCK_MONOTONIC);
}

TRACED void nap(long ns)
{
	judge(&accounts[0], ns, 0);
	sink++;
}

TRACED void spin(long ns)
{
	judge(&accounts[1], 0, ns);
	sink++;
}

TRACED void both(long rest_ns, long burn_ns)
{
	judge(&accounts[2], rest_ns, burn_ns);
	sink++;
}

TRACED void tiny(void)
{
	sink++;
}

TRACED void serve(long nap_ns, long spin_ns)
{
	for (int i = 0; i < 100; i++)
		tiny();
	nap(nap_ns);
	spin(spin_ns);
	sink++;
}

TRACED void *idle(void *ready)
{
	write(*(int *)ready, "", 1);
	for (;;)
		pause();
}

static volatile int is_done;

TRACED void *toil(void *ready)
{
	write(*(int *)ready, "", 1);
	while (!is_done)
		sink++;
	return NULL;
}

UNTRACED static pthread_t start(void *(*body)(void *))
{
	static int ends[2];
	pthread_t thread;
	char byte;

	if (pipe(ends) || pthread_create(&thread, NULL, body, &ends[1]) ||
	    read(ends[0], &byte, 1) != 1)
		exit(1);
	return thread;
}

/* A child on the same CPU, which ends with its parent at the latest. */
UNTRACED static pid_t start_rival(void)
{
	const pid_t parent = getpid();
	cpu_set_t one;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	if (sched_setaffinity(0, sizeof one, &one))
		exit(1);

	const pid_t rival = fork();

	while (!rival && getppid() == parent)
		burn(MS);
	if (rival <= 0)
		_exit(1);
	return rival;
}

UNTRACED int main(int argc, char **argv)
{
	const char *scenario = argc > 1 ? argv[1] : "";
	const long nap_ns = argc > 2 ? strtol(argv[2], NULL, 10) : MS;
	const pid_t rival = strstr(scenario, "rival") ? start_rival() : 0;

	for (int i = 0; strstr(scenario, "idle") && i < IDLERS; i++)
		start(idle);

	const pthread_t toiler = strstr(scenario, "toil") ? start(toil) : 0;

	if (strstr(scenario, "naps"))
		for (int i = 0; i < NAPS; i++)
			serve(nap_ns, MS);
	if (strstr(scenario, "brief"))
		for (int i = 0; i < 2000; i++)
			serve(nap_ns, nap_ns);
	if (strstr(scenario, "long"))
		serve(30L * MS, 60L * MS);
	if (strstr(scenario, "mixed"))
		both(100L * MS, 60L * MS);
	is_done = 1;
	if (toiler)
		pthread_join(toiler, NULL);
	if (rival) {
		kill(rival, SIGKILL);
		waitpid(rival, NULL, 0);
	}
	for (size_t i = 0; i < sizeof accounts / sizeof *accounts; i++)
		printf("%s %ld %ld\n", accounts[i].name, accounts[i].wall_ns, accounts[i].cpu_ns);
	return 0;
}
