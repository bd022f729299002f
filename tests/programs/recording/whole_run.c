/* Threads, children and libraries that share one budget. */
#include "recording/load.h"

#include <dlfcn.h>
#include <time.h>

/* A verdict may run out before the next process has met it. It lasts twice as long each time. */
enum { TRIES = 7 };

#ifdef CLOCK_IS_SET_BACK
/* The linker's --wrap has the runtime call this. A deadline that is reckoned from it lies a day
 * ahead, just as if the clock had since been set back. */
UNTRACED int __wrap_luge_direct_clock_gettime(clockid_t clock, struct timespec *now)
{
	const int result = clock_gettime(clock, now);

	if (clock == CLOCK_REALTIME)
		now->tv_sec += 24L * 60 * 60;
	return result;
}
#endif

HELPER void call_until_throttled(long (*function)(long))
{
	while (is_patched(function))
		call(function, 1000);
}

static atomic_long requests;
static pthread_barrier_t all_started;

TRACED void serve_request(void)
{
	call(parse, 20000);
	requests++;
}

HELPER void *serve(void *unused)
{
	pthread_barrier_wait(&all_started);
	do
		serve_request();
	while (is_patched(parse));
	return unused;
}

SCENARIO(many_threads)
{
	enum { THREADS = 200 };
	pthread_t threads[THREADS];

	CHECK(!pthread_barrier_init(&all_started, NULL, THREADS));
	for (int i = 0; i < THREADS; i++)
		threads[i] = spawn(serve, NULL);
	for (int i = 0; i < THREADS; i++)
		join(threads[i]);
	EXPECT(serve_request, requests);
}

HELPER void *look_up_once(void *unused)
{
	call(lookup, 1);
	return unused;
}

/* Nearly all the cost is in each thread's first event. */
SCENARIO(thread_for_each_call)
{
	while (is_patched(lookup))
		join(spawn(look_up_once, NULL));
}

SCENARIO(does_nothing)
{
}

/* Only the children call the function, and too seldom to fill the smallest block. */
SCENARIO(short_children)
{
	enum { BORN_THROTTLED = 9 };

	await_test();
	for (int i = 0; i < TRIES; i++) {
		const pid_t child = fork();

		if (child && WEXITSTATUS(wait_for(child)) == BORN_THROTTLED)
			return;
		if (child)
			continue;
		if (!is_patched(parse))
			_exit(BORN_THROTTLED);
		call(parse, 200);
		if (!strcmp(arguments[0], "exec"))
			become("does_nothing", NULL);
		(strcmp(arguments[0], "exit") ? _exit : exit)(0);
	}
	CHECK(!"a child was born with the function throttled");
}

/* Prints the pid of a child that was born with it throttled. */
SCENARIO(inherits)
{
	pid_t child;

	do {
		call_until_throttled(parse);
		child = fork();
		if (!child)
			_exit(is_patched(parse));
	} while (wait_for(child));
	printf("%d\n", child);
}

SCENARIO(execs)
{
	char tries[] = { (char)(arguments[0][0] + 1), '\0' };

	CHECK(is_patched(lookup) && tries[0] - '0' <= TRIES);
	if (!is_patched(parse))
		return;
	call_until_throttled(parse);
	become("execs", tries);
}

SCENARIO(idle_worker)
{
	const pid_t child = fork();
	int status;

	if (!child) {
		while (is_patched(parse))
			usleep(1000);
		_exit(!is_patched(lookup));
	}
	while (!waitpid(child, &status, WNOHANG))
		call(parse, 100000);
	CHECK(!status);
}

SCENARIO(reloads)
{
	for (int i = 0; i < TRIES; i++) {
		void *library = dlopen(arguments[0], RTLD_NOW);

		CHECK(library);

		long (*const function)(long) = *(long (**)(long))dlsym(library, "plugin_entry");

		if (!is_patched(function))
			return;
		call_until_throttled(function);
		CHECK(!dlclose(library));
	}
	CHECK(!"the library came back with its function throttled");
}

SCENARIO(fills_the_file)
{
	for (int i = 0; i < MANY; i++)
		luge_mark("filling");
	call_until_throttled(parse);
}

/* With no events, only the passing of time can wake the budget's thread. */
SCENARIO(cools_down)
{
	call_until_throttled(parse);
	while (!is_patched(parse))
		continue;
}

SCENARIO(waits_between_phases)
{
	call_until_throttled(parse);
	await_test();
	call_until_throttled(lookup);
}

SCENARIO(child_waits)
{
	call(parse, 1);

	const pid_t child = fork();

	if (!child) {
		call(lookup, 7);
		await_test();
		_exit(0);
	}
	CHECK(!wait_for(child));
}
