/* usage: shapes wide|deep|threads|marks|heap|jump COUNT. Traces that are extreme in one way. */
#include <luge.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define CALLED __attribute__((noinline, disable_tail_calls))

static volatile long sink;
static void *volatile block;
static jmp_buf landing;

CALLED static void leaf(void)
{
	sink++;
}

CALLED static void branch(void)
{
	leaf();
	leaf();
}

CALLED static void descend(long levels)
{
	if (levels > 1)
		descend(levels - 1);
	sink++;
}

CALLED static void *run_thread(void *unused)
{
	branch();
	return unused;
}

CALLED static void keep(void)
{
	block = malloc(1000);
}

CALLED static void borrow(void)
{
	block = malloc(300);
	free(block);
}

CALLED static void jump(void)
{
	longjmp(landing, 1);
}

CALLED static void step(const char *shape)
{
	pthread_t thread;

	if (!strcmp(shape, "wide")) {
		branch();
	} else if (!strcmp(shape, "marks")) {
		luge_mark("a mark");
	} else if (!strcmp(shape, "heap")) {
		keep();
		borrow();
	} else if (!strcmp(shape, "jump")) {
		if (!setjmp(landing))
			jump();
	} else if (!pthread_create(&thread, NULL, run_thread, NULL)) {
		pthread_join(thread, NULL);
	}
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	const long count = strtol(argv[2], NULL, 10);

	if (!strcmp(argv[1], "deep"))
		descend(count);
	else
		for (long at = 0; at < count; at++)
			step(argv[1]);
	return 0;
}
