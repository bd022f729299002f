/* usage: server SHAPE COUNT CALLS. Shares out that many calls of tiny functions, as requests, among
 * COUNT threads, forked workers, phases or connections. */
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))
#define KEEP(x) __asm__ volatile("" : "+r"(x))

#define TINY(n)                                     \
	TRACED static unsigned tiny##n(unsigned x)  \
	{                                           \
		for (int i = 0; i < 8; i++) {       \
			x = x * 2654435761U + 1##n; \
			KEEP(x);                    \
		}                                   \
		return x;                           \
	}
#define NAME(n) tiny##n,
#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define HALF(X, a, b, c, d) EIGHT(X, a) EIGHT(X, b) EIGHT(X, c) EIGHT(X, d)
#define ALL(X) HALF(X, 0, 1, 2, 3) HALF(X, 4, 5, 6, 7)

ALL(TINY)

enum { PHASES = 64, MOST_THREADS = 1000, SMALL_STACK = 256 << 10 };
enum { BUSY_REQUEST = 1000, IDLE_REQUEST = 8000, IDLE_US = 20000 };

static unsigned (*const functions[PHASES])(unsigned) = { ALL(NAME) };
static long phase;
static long calls_each;
static bool is_idle;
static pthread_barrier_t all_started;

TRACED static unsigned serve_request(long calls)
{
	unsigned x = 1;

	for (long i = 0; i < calls; i++)
		x = functions[phase](x);
	KEEP(x);
	return x;
}

static void work(void)
{
	const long size = is_idle ? IDLE_REQUEST : BUSY_REQUEST;

	for (long i = 0; i < calls_each / size; i++) {
		serve_request(size);
		if (is_idle)
			usleep(IDLE_US);
	}
}

static void *work_in_thread(void *unused)
{
	pthread_barrier_wait(&all_started);
	work();
	return unused;
}

static void *do_nothing(void *unused)
{
	pause();
	return unused;
}

static void check(bool is_good)
{
	if (!is_good)
		abort();
}

static void run_threads(long count)
{
	static pthread_t threads[MOST_THREADS];
	pthread_attr_t attributes;

	check(count <= MOST_THREADS);
	pthread_barrier_init(&all_started, NULL, (unsigned)count);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, SMALL_STACK);
	for (long i = 0; i < count; i++)
		check(!pthread_create(&threads[i], &attributes, work_in_thread, NULL));
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void await_children(long count)
{
	for (int status; count--;)
		check(wait(&status) > 0 && !status);
}

static void run_workers(long count)
{
	for (long i = 0; i < count; i++) {
		if (!fork()) {
			work();
			_exit(0);
		}
	}
	await_children(count);
}

static void run_phases(long count)
{
	for (long i = 0; i < count; i++) {
		phase = i % PHASES;
		work();
	}
}

static void run_connections(long count, bool with_thread)
{
	for (long i = 0; i < count; i++) {
		if (!fork()) {
			pthread_t thread;

			check(!with_thread || !pthread_create(&thread, NULL, do_nothing, NULL));
			serve_request(calls_each);
			_exit(0);
		}
		await_children(1);
	}
}

int main(int argc, char **argv)
{
	const long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
	const char *shape = count > 0 ? argv[1] : "";

	calls_each = count > 0 ? strtol(argv[3], NULL, 10) / count : 0;
	is_idle = strstr(shape, "idle_");
	if (strstr(shape, "threads")) {
		run_threads(count);
	} else if (strstr(shape, "workers")) {
		run_workers(count);
	} else if (strstr(shape, "phases")) {
		run_phases(count);
	} else if (strstr(shape, "connections")) {
		run_connections(count, strstr(shape, "threaded_"));
	} else {
		fputs("usage: server SHAPE COUNT CALLS, where SHAPE is [idle_]threads, "
		      "[idle_]workers, phases or [threaded_]connections\n",
		      stderr);
		return 2;
	}
	return 0;
}
