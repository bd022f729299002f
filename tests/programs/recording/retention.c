/* Processes and slow calls that compete for a flight recorder's file. */
#include "safety/scenario.h"

#include <fcntl.h>
#include <luge.h>
#include <sys/resource.h>

LEAF(leaf)

TRACED void wait_for_disk(useconds_t microseconds)
{
	usleep(microseconds);
	KEEP();
}

HELPER void mark(const char *kind, long number)
{
	char text[32];

	snprintf(text, sizeof text, "%s %ld", kind, number);
	CHECK(!luge_mark(text));
}

TRACED void serve(long request, useconds_t microseconds)
{
	mark("request", request);
	wait_for_disk(microseconds);
	KEEP();
}

TRACED void crash(long number)
{
	mark("crash", number);
	raise(SIGKILL);
	KEEP();
}

HELPER long argument(int index)
{
	return strtol(arguments[index], NULL, 10);
}

/* One after another. Each ends with a mark of its number. */
HELPER void run_children(long count, long calls)
{
	for (long i = 0; i < count; i++) {
		const pid_t child = fork();

		if (!child) {
			call(leaf, calls);
			mark("child", i);
			_exit(0);
		}
		CHECK(!wait_for(child));
	}
}

HELPER void run_crashing_child(long number)
{
	const pid_t child = fork();

	if (!child)
		crash(number);
	CHECK(WIFSIGNALED(wait_for(child)));
}

SCENARIO(children_between_slow_calls)
{
	for (long i = 0; i < 3; i++)
		serve(i, 100000);
	run_children(20, MANY);
	serve(3, 300000);
	call(leaf, 3L * MANY);
}

/* Takes the number of children. */
SCENARIO(crash_and_then_children)
{
	run_crashing_child(0);
	run_children(argument(0), 100);
}

SCENARIO(crash_loop)
{
	serve(0, 100000);
	call(leaf, MANY);
	for (long i = 0; i < 200; i++)
		run_crashing_child(i);
}

SCENARIO(slow_children)
{
	for (long i = 0; i < 150; i++) {
		const pid_t child = fork();

		if (!child) {
			serve(i, i == 20 ? 1000000 : 2000);
			_exit(0);
		}
		CHECK(!wait_for(child));
	}
	run_children(150, 100);
}

SCENARIO(marks_and_exits)
{
	leaf(0);
	mark("child", argument(0));
}

SCENARIO(children_that_exec)
{
	for (long i = 0; i < 60; i++) {
		const pid_t child = fork();
		char number[16];

		snprintf(number, sizeof number, "%ld", i);
		if (!child)
			become("marks_and_exits", number);
		CHECK(!wait_for(child));
	}
}

/* The names are in the first process, which is the first to end. */
SCENARIO(daemon)
{
	if (fork())
		_exit(0);
	usleep(1200000);
	run_children(300, 100);
}

/* A sleeping child's ring must not go to its siblings. */
SCENARIO(sleeper_among_children)
{
	int gate[2];
	char byte;

	CHECK(!pipe(gate));

	const pid_t sleeper = fork();

	if (!sleeper) {
		mark("sleeper", 0);
		CHECK(read(gate[0], &byte, 1) == 1);
		mark("sleeper", 1);
		_exit(0);
	}
	run_children(300, 100);
	CHECK(write(gate[1], "", 1) == 1 && !wait_for(sleeper));
}

/* It has long been quiet when it crashes, after all the others. */
SCENARIO(quiet_process_crashes_last)
{
	int gate[2];
	char byte;

	CHECK(!pipe(gate));

	const pid_t quiet = fork();

	if (!quiet) {
		leaf(0);
		CHECK(read(gate[0], &byte, 1) == 1);
		crash(100);
	}
	for (long i = 0; i < 100; i++)
		run_crashing_child(i);
	usleep(200000);
	run_children(1, 1);
	CHECK(write(gate[1], "", 1) == 1 && WIFSIGNALED(wait_for(quiet)));
	for (long i = 0; i < 4; i++)
		run_children(1, MANY);
}

SCENARIO(child_that_may_not_write)
{
	for (long i = 0; i < 8; i++) {
		serve(i, 60000);
		call(leaf, 20000);
	}

	const pid_t child = fork();

	if (!child) {
		CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 0, 0 }));
		for (int i = 0; i < 5; i++, usleep(20000))
			call(leaf, MANY);
		_exit(0);
	}
	CHECK(!wait_for(child));
}

SCENARIO(children_killed_as_they_begin)
{
	for (useconds_t i = 0; i < 3000; i++) {
		const pid_t child = fork();

		if (!child)
			pause();
		usleep(i % 200);
		CHECK(!kill(child, SIGKILL) && WIFSIGNALED(wait_for(child)));
	}
	serve(0, 100000);
	call(leaf, MANY);
	run_crashing_child(0);
}

static pthread_barrier_t all_begun;

HELPER void *work_beside_the_others(void *unused)
{
	call(leaf, 2000);
	pthread_barrier_wait(&all_begun);
	return unused;
}

SCENARIO(spike_of_threads)
{
	leaf(0);
	CHECK(!pthread_barrier_init(&all_begun, NULL, 64));
	in_threads(work_beside_the_others, 64);
	serve(0, 100000);
	call(leaf, MANY);
	usleep(200000);
	run_crashing_child(0);
}

SCENARIO(crash_after_a_failed_exec)
{
	const pid_t child = fork();

	if (!child) {
		CHECK(execl("missing", "missing", NULL) && errno == ENOENT);
		crash(0);
	}
	wait_for(child);
	run_children(300, 100);
}

/* Takes the number of requests and the number of the worst. Each is followed by a lap of the ring.
 */
SCENARIO(slow_calls)
{
	for (long i = 0; i < argument(0); i++) {
		serve(i, i == argument(1) ? 1000000 : 6000);
		call(leaf, 20000);
	}
}

HELPER void fill_disk(const char *path)
{
	static const char zeros[4096];
	const int fd = creat(path, 0600);

	while (write(fd, zeros, sizeof zeros) > 0)
		continue;
	CHECK(errno == ENOSPC && !close(fd));
}

/* Takes a file that fills the disk during requests 2 to 4. */
SCENARIO(disk_full_once)
{
	for (long i = 0; i < 8; i++) {
		if (i == 2)
			fill_disk(arguments[0]);
		if (i == 5)
			CHECK(!unlink(arguments[0]) && !usleep(200000));
		serve(i, 60000);
		call(leaf, 20000);
	}
	EXPECT(serve, 8);
	EXPECT(wait_for_disk, 8);
	EXPECT(leaf, 8 * 20000);
}

/* Takes the same. The child begins while the disk is full. */
SCENARIO(child_outlasts_a_full_disk)
{
	leaf(0);
	fill_disk(arguments[0]);

	const pid_t child = fork();

	if (!child) {
		leaf(0);
		CHECK(!unlink(arguments[0]) && !usleep(200000));
		serve(0, 0);
		_exit(0);
	}
	CHECK(!wait_for(child));
}

SCENARIO(switches_for_ever)
{
	for (int i = 0; i < 10000; i++)
		CHECK((i % 2 ? luge_patch : luge_unpatch)("leaf") == 1);
	serve(0, 100000);
	call(leaf, MANY);
}
