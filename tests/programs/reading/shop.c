/* Serves requests beside a sleeping thread. Request 7 waits for the milliseconds in the argument.
 */
#include <luge.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define TRACED __attribute__((noinline, disable_tail_calls))

static pthread_barrier_t barrier;
static volatile int sum;

TRACED void parse(void)
{
	sum++;
}

TRACED void odd_name(void) __asm__("odd\033[31m\xc2\x9b\xff;name");
TRACED void odd_name(void)
{
	sum++;
}

TRACED void wait_for_disk(int ms)
{
	usleep(ms * 1000);
}

TRACED void serve(int request, int ms)
{
	char text[32];

	snprintf(text, sizeof text, "request %d\n\"\xff", request);
#ifndef WITHOUT_LUGE
	luge_mark(text);
#endif
	for (int part = 0; part < 3; part++)
		parse();
	if (request == 7)
		wait_for_disk(ms);
}

TRACED void idle(void)
{
	pthread_barrier_wait(&barrier);
	pthread_barrier_wait(&barrier);
}

TRACED void *janitor(void *unused)
{
	pthread_setname_np(pthread_self(), "janitor");
	idle();
	return unused;
}

int main(int argc, char **argv)
{
	const int ms = argc > 1 ? atoi(argv[1]) : 1;
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, janitor, NULL);
	pthread_barrier_wait(&barrier);
	for (int request = 0; request < 20; request++)
		serve(request, ms);
	odd_name();
	/* A thread that wakes as a long call ends is not taken for idle. */
	if (ms >= 100)
		usleep(ms * 100);
	pthread_barrier_wait(&barrier);
	return pthread_join(thread, NULL);
}
