/* usage: causes WHAT COUNT. Does that many of one thing, and prints the nanoseconds of CPU time
 * that it took. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))

enum { NAP_US = 100 };

static int ends[2];
static int poller;

static void check(long is_good)
{
	if (!is_good)
		abort();
}

TRACED static void nap(void)
{
	check(!usleep(NAP_US));
}

/* One turn of an event loop that is never idle. */
TRACED static void turn(void)
{
	struct epoll_event event;
	char byte = 0;

	check(write(ends[1], &byte, 1) == 1 && epoll_wait(poller, &event, 1, -1) == 1 &&
	      read(ends[0], &byte, 1) == 1);
}

TRACED static void ask(void)
{
	check(!poll(NULL, 0, 0));
}

TRACED static void lock(void)
{
	static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

	check(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
}

TRACED void look_up(const char *key);

void look_up(const char *key)
{
	__asm__ volatile("" : : "r"(key));
}

static void pass(void)
{
	look_up("user:42:profile");
}

static long cpu_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1000000000 + now.tv_nsec;
}

/* glibc's locks are cheaper until there has been a second thread. */
static void *do_nothing(void *unused)
{
	return unused;
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*run)(void);
	} all[] = {
		{ "nap", nap }, { "turn", turn }, { "ask", ask }, { "lock", lock }, { "pass", pass }
	};
	pthread_t thread;

	poller = epoll_create1(0);
	check(!pipe(ends) && !epoll_ctl(poller, EPOLL_CTL_ADD, ends[0],
					&(struct epoll_event){ .events = EPOLLIN }));
	check(!pthread_create(&thread, NULL, do_nothing, NULL) && !pthread_join(thread, NULL));
	for (size_t i = 0; argc == 3 && i < sizeof all / sizeof *all; i++) {
		if (strcmp(argv[1], all[i].name) != 0)
			continue;

		const long start = cpu_ns();

		for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
			all[i].run();
		printf("%ld\n", cpu_ns() - start);
		return 0;
	}
	fputs("usage: causes nap|turn|ask|lock|pass COUNT\n", stderr);
	return 2;
}
