/* The ways in which a process can end. */
#include "scenario.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

static pthread_barrier_t ready;
static volatile long *progress;

LEAF(work)
LEAF(busy)

SCENARIO(at_once)
{
	call(work, 1);
	EXPECT(work, 1);
}

TRACED void parked(void)
{
	pthread_barrier_wait(&ready);
	for (;;)
		pause();
}

UNTRACED static void *work_then_park(void *unused)
{
	call(work, 100);
	parked();
	return unused;
}

UNTRACED static void *work_for_ever(void *unused)
{
	call(work, 100);
	pthread_barrier_wait(&ready);
	for (;;) {
		call(busy, 10);
		usleep(50);
	}
	return unused;
}

UNTRACED static void start_bystanders(void)
{
	pthread_barrier_init(&ready, NULL, 5);
	for (int i = 0; i < 4; i++)
		spawn(i % 2 ? work_for_ever : work_then_park, NULL);
	pthread_barrier_wait(&ready);
	EXPECT_OPEN(parked, 2, 0);
}

SCENARIO(with_live_threads)
{
	start_bystanders();
	EXPECT(work, 400);
}

UNTRACED __attribute__((noinline)) static int dig(const volatile char *above)
{
	volatile char room[1024];

	room[0] = *above;
	return room[0] ? dig(room) + room[0] : 0;
}

TRACED void die(const char *how)
{
	static int *volatile nowhere;

	if (!strcmp(how, "exit"))
		exit(3);
	if (!strcmp(how, "_exit"))
		_exit(3);
	if (!strcmp(how, "quick_exit"))
		quick_exit(3);
	if (!strcmp(how, "exec"))
		execle("/bin/sh", "sh", "-c", "exit 3", NULL, (char *[]){ NULL });
	if (!strcmp(how, "abort"))
		abort();
	if (!strcmp(how, "fault"))
		*nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference) */
	if (!strcmp(how, "overflow"))
		dig(&(char){ 1 });
	raise(!strcmp(how, "term") ? SIGTERM : SIGKILL);
	_exit(1);
}

UNTRACED static void *work_then_die(void *how)
{
	CHECK(!setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }));
	start_bystanders();
	EXPECT(work, 400 + MANY);
	EXPECT_OPEN(die, 1, 0);
	call(work, MANY);
	die(how);
	return NULL;
}

SCENARIO(in_main)
{
	work_then_die(arguments[0]);
}

SCENARIO(in_thread)
{
	join(spawn(work_then_die, arguments[0]));
}

/* Ends as a shell would after running the same. */
SCENARIO(in_child)
{
	const pid_t child = fork();

	if (!child)
		become("in_main", arguments[0]);

	const int status = wait_for(child);

	exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}

UNTRACED static void *outlive(void *main_thread)
{
	join((pthread_t)main_thread);
	call(work, MANY);
	return NULL;
}

SCENARIO(main_thread_first)
{
	EXPECT(work, MANY + 1);
	call(work, 1);
	spawn(outlive, (void *)pthread_self());
	pthread_exit(NULL);
}

/* A count that the test can read however the process dies. */
UNTRACED static void share_progress(void)
{
	const int file = open("progress", O_RDWR | O_CREAT, 0600);

	CHECK(file >= 0 && !ftruncate(file, sizeof *progress));
	progress = mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	CHECK(progress != MAP_FAILED);
	CHECK(!setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }));
}

TRACED void descend(void)
{
	if (++*progress > 0)
		descend();
	KEEP();
}

SCENARIO(traced_overflow)
{
	share_progress();
	descend();
}

TRACED void advance(void)
{
	++*progress;
}

/* Is killed in full flight, by a timer that no handler sees. */
SCENARIO(killed_while_busy)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL };
	const struct itimerspec delay = { .it_value.tv_nsec = atol(arguments[0]) * 1000 };
	timer_t timer;

	share_progress();
	advance();
	CHECK(!timer_create(CLOCK_MONOTONIC, &event, &timer) &&
	      !timer_settime(timer, 0, &delay, NULL));
	for (;;)
		advance();
}

SCENARIO(interrupted)
{
	call(work, MANY);
	await_test();
	call(work, MANY);
	EXPECT(work, 2 * MANY);
}
