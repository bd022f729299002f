/* Frees blocks long after they were made: one in the same thread, one in another, one never. */
#include <pthread.h>
#include <stdlib.h>

#define TRACED __attribute__((noinline, disable_tail_calls))

static void *volatile blocks[4];

TRACED static void make(void)
{
	blocks[0] = malloc(1000);
	blocks[1] = malloc(200);
	blocks[2] = malloc(30);
}

TRACED static void between(void)
{
	__asm__ volatile("");
}

TRACED static void *release(void *unused)
{
	free(blocks[1]);
	return unused;
}

/* An argument is a number of calls, with which to wrap a ring. */
int main(int argc, char **argv)
{
	pthread_t thread;

	for (long i = argc > 1 ? strtol(argv[1], NULL, 10) : 0; i > 0; i--)
		between();
	make();
	between();
	blocks[3] = malloc(1 << 20);
	free(blocks[0]);
	return pthread_create(&thread, NULL, release, NULL) || pthread_join(thread, NULL);
}
