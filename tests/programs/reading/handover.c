/* One thread allocates and another frees, turn by turn, so that addresses come round again. */
#include <pthread.h>
#include <stdlib.h>

#define TRACED __attribute__((noinline, disable_tail_calls))

static pthread_barrier_t barrier;
static void *volatile block;

TRACED void produce(void)
{
	block = malloc(100000);
}

TRACED void leak(void)
{
	block = malloc(777);
}

TRACED void *consume(void *unused)
{
	for (int round = 0; round < 100; round++) {
		pthread_barrier_wait(&barrier);
		free(block);
		block = NULL;
		pthread_barrier_wait(&barrier);
	}
	return unused;
}

int main(void)
{
	pthread_t thread;

	pthread_barrier_init(&barrier, NULL, 2);
	pthread_create(&thread, NULL, consume, NULL);
	for (int round = 0; round < 100; round++) {
		produce();
		pthread_barrier_wait(&barrier);
		pthread_barrier_wait(&barrier);
	}
	leak();
	return pthread_join(thread, NULL);
}
