/* Programs that know nothing of luge. */
#include "work.h"

#include <dlfcn.h>
#include <mach/mach_time.h>

LEAF(leaf)
LEAF(in_destructor)
LEAF(in_handler)
LEAF(in_child)

TRACED long fib(long n)
{
	KEEP();

	long sum = n < 2 ? n : fib(n - 1) + fib(n - 2);

	__asm__ volatile("" : "+r"(sum));
	return sum;
}

/* Enough arguments to fill the registers and reach the stack, where Apple packs them. */
TRACED double weigh(double a, double b, long c, long d, long e, long f, long g, long h, long i,
		    long j, char k, short l)
{
	KEEP();
	return a + 2 * b +
	       (double)(c + 2 * d + 3 * e + 4 * f + 5 * g + 6 * h + 7 * i + 8 * j + k - l);
}

TRACED long by_tail_call(long x)
{
	KEEP();
	return leaf(x);
}

UNTRACED static long now_ns(void)
{
	mach_timebase_info_data_t timebase;

	CHECK(!mach_timebase_info(&timebase));
	return (long)(mach_absolute_time() * timebase.numer / timebase.denom);
}

TRACED long nap(void)
{
	const long began = now_ns();

	usleep(200000);
	return now_ns() - began;
}

/* Prints the nanoseconds that a call took, as seen from inside it and from outside. */
UNTRACED static void naps(void)
{
	call(leaf, 1);

	const long began = now_ns();
	const long inside = nap();

	dprintf(1, "slept %ld %ld\n", inside, now_ns() - began);
}

UNTRACED static void plain(void)
{
	CHECK(fib(20) == 6765);
	for (long i = 0; i < MANY; i++) {
		errno = EXDEV;
		CHECK(weigh(0.5, 0.25, i, 1, 1, 1, 1, 1, 1, 1, 9, 7) == (double)i + 38);
		CHECK(by_tail_call(i) == i + 1);
		CHECK(*(volatile int *)&errno == EXDEV);
	}
	EXPECT(fib, 21891);
	EXPECT(weigh, MANY);
	EXPECT(by_tail_call, MANY);
	EXPECT(leaf, MANY);
}

static pthread_key_t key;

/* It asks to be called again, in each of the four rounds. */
UNTRACED static void destroy(void *value)
{
	call(in_destructor, 10);
	pthread_setspecific(key, value);
}

UNTRACED static void *work(void *times)
{
	pthread_setspecific(key, &key);
	call(leaf, (long)times);
	pthread_setname_np("worker");
	return NULL;
}

UNTRACED static void threads(void)
{
	enum { BRIEF = 40 };
	pthread_t workers[THREADS];

	CHECK(!pthread_key_create(&key, destroy));
	for (int i = 0; i < THREADS; i++)
		workers[i] = spawn(work, (void *)MANY);
	for (int i = 0; i < BRIEF; i++)
		join(spawn(work, (void *)1));
	for (int i = 0; i < THREADS; i++)
		join(workers[i]);
	EXPECT(leaf, THREADS * MANY + BRIEF);
	EXPECT(in_destructor, (THREADS + BRIEF) * 4 * 10);
}

enum { SIGNALS = 200 };

static atomic_long handled;

UNTRACED static void handle(int signal)
{
	in_handler(signal);
	handled++;
}

UNTRACED static void *interrupt(void *thread)
{
	for (long i = 0; i < SIGNALS; i++) {
		pthread_kill(thread, SIGUSR1);
		while (handled == i)
			usleep(10);
	}
	return NULL;
}

UNTRACED static void signals(void)
{
	long calls = 0;

	signal(SIGUSR1, handle);

	pthread_t sender = spawn(interrupt, pthread_self());

	for (; handled < SIGNALS; calls++) {
		leaf(calls);
		if (calls % 1000 == 0)
			usleep(10);
	}
	join(sender);
	EXPECT(leaf, calls);
	EXPECT(in_handler, SIGNALS);
}

UNTRACED static void forks(void)
{
	call(leaf, 100);

	const pid_t child = fork();

	call(child ? leaf : in_child, MANY);
	if (!child)
		_exit(0);
	CHECK(!wait_for(child));
	EXPECT(leaf, 100 + MANY);
	EXPECT(in_child, MANY);
	dprintf(1, "process %d in_child\n", child);
}

UNTRACED static void killed(void)
{
	call(leaf, MANY);
	EXPECT(leaf, MANY);
	kill(getpid(), SIGKILL);
}

UNTRACED static void reloads(void)
{
	enum { LOADS = 5 };

	for (int i = 0; i < LOADS; i++) {
		void *library = dlopen(getenv("PLUGIN"), RTLD_NOW);

		CHECK(library);
		call((long (*)(long))dlsym(library, "in_plugin"), 100);
		CHECK(!dlclose(library));
	}
	EXPECT(in_plugin, LOADS * 100);
	EXPECT(plugin_begins, LOADS);
	EXPECT(plugin_ends, LOADS);
}

/* 500 calls for each byte that the test sends. */
UNTRACED static void serves(void)
{
	char byte;

	do {
		call(leaf, 500);
		dprintf(1, "ready\n");
	} while (read(0, &byte, 1) == 1);
}

UNTRACED static void leaves_early(void)
{
	call(leaf, 10);
	EXPECT(leaf, 10);
	pthread_exit(NULL);
}

/* Ends once the runtime has changed the function's first instruction. */
UNTRACED static void until_throttled(void)
{
	const volatile uint8_t *code = (const uint8_t *)leaf;
	const uint8_t patched[] = { code[0], code[3] };

	while (code[0] == patched[0] && code[3] == patched[1])
		call(leaf, 1000);
}

UNTRACED static long cpu_ns(void)
{
	struct timespec time;

	CHECK(!clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time));
	return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Prints the nanoseconds for which it was off the CPU. */
TRACED void spins(void)
{
	const long began = now_ns();
	const long used = cpu_ns();

	while (cpu_ns() - used < 100000000)
		;
	dprintf(1, "off %ld\n", now_ns() - began - (cpu_ns() - used));
}

TRACED void *sleeper(void *unused)
{
	usleep(100000000);
	return unused;
}

UNTRACED static void leaves_a_sleeper(void)
{
	pthread_t thread;

	CHECK(!pthread_create(&thread, NULL, sleeper, NULL));
	usleep(300000);
}

TRACED long look_up(const char *key, double weight)
{
	__asm__ volatile("" : : "r"(key) : "memory");
	return (long)weight;
}

UNTRACED static void looks_up(void)
{
	CHECK(look_up("user:42", 2.5) + look_up((const char *)8, 1) == 3);
}

UNTRACED int main(int argc, char **argv)
{
	CHECK(argc == 2);
	RUN_IF_NAMED(plain);
	RUN_IF_NAMED(naps);
	RUN_IF_NAMED(spins);
	RUN_IF_NAMED(leaves_a_sleeper);
	RUN_IF_NAMED(looks_up);
	RUN_IF_NAMED(threads);
	RUN_IF_NAMED(signals);
	RUN_IF_NAMED(forks);
	RUN_IF_NAMED(killed);
	RUN_IF_NAMED(reloads);
	RUN_IF_NAMED(serves);
	RUN_IF_NAMED(leaves_early);
	RUN_IF_NAMED(until_throttled);
	return 2;
}
