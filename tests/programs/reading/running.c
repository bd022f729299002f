/* Runs until its input ends, for a trace that is read meanwhile. serve() calls leaf() 20 times and
 * nothing else, so any other call tree was made up by the reader. */
#include "safety/scenario.h"

#include <stdatomic.h>

LEAF(leaf)
LEAF(idle)

TRACED long serve(long request)
{
	call(leaf, 20);
	KEEP();
	return request + 1;
}

static atomic_bool must_end;
static atomic_long rounds;

HELPER void *serve_some(void *unused)
{
	for (int i = 0; i < 20; i++) {
		call(serve, 1);
		call(idle, 1);
	}
	rounds++;
	return unused;
}

HELPER void *serve_flat_out(void *unused)
{
	while (!must_end)
		serve_some(NULL);
	return unused;
}

/* A few megabytes a second, for a trace that keeps them all. */
HELPER void *serve_slowly(void *unused)
{
	for (; !must_end; usleep(2000))
		serve_some(NULL);
	return unused;
}

HELPER void *serve_in_new_threads(void *unused)
{
	for (; !must_end; usleep(2000))
		in_threads(serve_some, 2);
	return unused;
}

HELPER void run(void *(*body)(void *))
{
	const pthread_t thread = spawn(body, NULL);

	while (rounds < 20)
		usleep(1000);
	await_test();
	must_end = true;
	join(thread);
}

SCENARIO(flat_out)
{
	run(serve_flat_out);
}

SCENARIO(slowly)
{
	run(serve_slowly);
}

SCENARIO(in_new_threads)
{
	run(serve_in_new_threads);
}
