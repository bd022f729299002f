/* What the programs that patch under load share. */
#ifndef SAFETY_PATCHING_H
#define SAFETY_PATCHING_H

#include "scenario.h"

#include <stdatomic.h>
#include <sys/prctl.h>

enum { FORKS = 50, LOAD_THREADS = 2, NO_MDWE = 77 };

static atomic_bool stop;
static pthread_t load[LOAD_THREADS];
static pthread_barrier_t load_is_running;

/* NOLINTBEGIN(misc-definitions-in-headers): one file of each program includes this */
LEAF(leaf)

TRACED long tail(long x)
{
	KEEP();
	return leaf(x);
}

TRACED long counted(long x)
{
	__asm__ volatile("nop"); /* unlike leaf(), so that no linker folds the two */
	return x + 1;
}
/* NOLINTEND(misc-definitions-in-headers) */

HELPER void *run_until_stopped(void *unused)
{
	pthread_barrier_wait(&load_is_running);
	while (!stop)
		call(tail, 100);
	return unused;
}

HELPER void start_load(void)
{
	CHECK(!pthread_barrier_init(&load_is_running, NULL, LOAD_THREADS + 1));
	for (int i = 0; i < LOAD_THREADS; i++)
		load[i] = spawn(run_until_stopped, NULL);
	pthread_barrier_wait(&load_is_running);
}

HELPER void stop_load(void)
{
	stop = true;
	for (int i = 0; i < LOAD_THREADS; i++)
		join(load[i]);
}

HELPER void check_no_code_is_writable(void)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4400], access[5];
	uintptr_t start, end;

	CHECK(maps);
	while (fgets(line, sizeof line, maps)) {
		CHECK(sscanf(line, "%lx-%lx %4s", &start, &end, access) == 3);
		if (access[2] == 'x' || (start <= (uintptr_t)leaf && (uintptr_t)leaf < end))
			CHECK(access[1] != 'w');
	}
	fclose(maps);
}

HELPER void fork_while(void *(*patcher)(void *), void (*in_child)(void))
{
	const pthread_t thread = spawn(patcher, NULL);

	for (int i = 0; i < FORKS; i++) {
		const pid_t child = fork();

		if (!child) {
			check_no_code_is_writable();
			in_child();
			_exit(0);
		}
		CHECK(!wait_for(child));
	}
	stop = true;
	join(thread);
}

HELPER void forbid_writing_code(void)
{
	enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };

	if (prctl(SET_MDWE, (long)REFUSE_EXEC_GAIN, 0L, 0L, 0L))
		exit(NO_MDWE);
}

#endif
