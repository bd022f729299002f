/* Correct programs, and one that is not, for sanitizers, valgrind and gdb to watch. */
#include "scenario.h"

#include <luge.h>
#include <stdatomic.h>

LEAF(work)
LEAF(other)

UNTRACED static void *work_much(void *unused)
{
	call(work, MANY / 2);
	return unused;
}

HELPER void work_in_child(void *(*body)(void *))
{
	const pid_t child = fork();

	if (!child) {
		body(NULL);
		_exit(0);
	}
	CHECK(!wait_for(child));
}

SCENARIO(threads_and_child)
{
	in_threads(work_much, 4);
	work_in_child(work_much);
	EXPECT(work, 5 * MANY / 2);
}

UNTRACED static void *work_in_thread(void *unused)
{
	in_threads(work_much, 1);
	return unused;
}

SCENARIO(thread_in_child)
{
	work_in_child(work_in_thread);
	EXPECT(work, MANY / 2);
	await_test();
}

static volatile long unguarded;
static atomic_bool is_written;

/* Each thread refills between the two writes. Relaxed, so that nothing orders those. */
UNTRACED static void *race(void *is_second)
{
	while (is_second && !atomic_load_explicit(&is_written, memory_order_relaxed))
		usleep(1000);
	if (!is_second)
		unguarded = 1;
	work_much(NULL);
	if (is_second)
		unguarded = 2;
	atomic_store_explicit(&is_written, true, memory_order_relaxed);
	return NULL;
}

SCENARIO(race)
{
	in_threads(race, 2);
}

SCENARIO(start_late)
{
	call(work, 10);
	CHECK(!luge_start("output=luge.trace"));
	call(work, 20);
	CHECK(!luge_stop());
	call(work, 40);
	EXPECT(work, 20);
}

UNTRACED TRACED void between_recordings(void)
{
	KEEP();
}

SCENARIO(record_thrice)
{
	const char *const options[] = { "output=1.luge", "output=2.luge", "output=3.luge" };

	for (size_t i = 0; i < 3; i++) {
		CHECK(!luge_start(options[i]));
		call(work, 1);
		call(other, 1);
		CHECK(!luge_stop());
		between_recordings();
	}
	dprintf(1, "finished\n");
}
