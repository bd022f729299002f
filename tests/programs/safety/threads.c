/* Traced code at the awkward moments of a thread's lifecycle. */
#include "scenario.h"

#include <sys/mman.h>
#include <ucontext.h>

static pthread_barrier_t barrier;

LEAF(work)
LEAF(in_destructor)

UNTRACED static void *work_twice(void *unused)
{
	call(work, 2);
	return unused;
}

UNTRACED static long resident_kib(void)
{
	FILE *file = fopen("/proc/self/statm", "r");
	long pages;

	CHECK(file && fscanf(file, "%*d %ld", &pages) == 1 && !fclose(file));
	return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

SCENARIO(churn)
{
	const long batches = atol(arguments[0]) / 20;
	long memory = 0, mappings = 0;

	for (long batch = 1; batch <= batches; batch++) {
		in_threads(work_twice, 20);
		if (batch == batches / 20) {
			memory = resident_kib();
			mappings = count_mappings();
		}
	}
	dprintf(1, "growth %ld %ld\n", resident_kib() - memory, count_mappings() - mappings);
	EXPECT(work, batches * 40);
}

UNTRACED static void *work_together(void *unused)
{
	call(work, 1);
	pthread_barrier_wait(&barrier);
	call(work, 9999);
	return unused;
}

SCENARIO(many_at_once)
{
	pthread_barrier_init(&barrier, NULL, 64);
	in_threads(work_together, 64);
	EXPECT(work, 640000);
}

UNTRACED static void *work_while_cancelled(void *finished)
{
	CHECK(!pthread_cancel(pthread_self()));
	call(work, MANY);
	*(bool *)finished = true;
	pthread_testcancel();
	return NULL;
}

SCENARIO(cancellation_pending)
{
	bool finished = false;

	CHECK(join(spawn(work_while_cancelled, &finished)) == PTHREAD_CANCELED && finished);
	EXPECT(work, MANY);
}

UNTRACED static void *work_until_cancelled(void *unused)
{
	call(work, 1);
	pthread_barrier_wait(&barrier);
	/* NOLINTNEXTLINE(cert-pos47-c, concurrency-*): the loop does nothing but compute */
	pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
	call(work, 5 * MANY);
	for (;;)
		pause();
	return unused;
}

SCENARIO(cancelled_anywhere)
{
	pthread_barrier_init(&barrier, NULL, 2);
	for (int i = 0; i < 50; i++) {
		const pthread_t thread = spawn(work_until_cancelled, NULL);

		pthread_barrier_wait(&barrier);
		usleep(i * 10);
		CHECK(!pthread_cancel(thread));
		join(thread);
	}
	call(in_destructor, MANY);
	EXPECT(in_destructor, MANY);
}

static pthread_key_t key;

/* Asks to be called again for as many rounds as glibc allows. */
UNTRACED static void destroy_value(void *value)
{
	call(in_destructor, 1000);
	pthread_setspecific(key, value);
}

UNTRACED static void *set_value(void *index)
{
	call(work, (intptr_t)index % 2); /* for half of them a destructor makes the first event */
	pthread_setspecific(key, &key);
	return NULL;
}

SCENARIO(key_destructors)
{
	CHECK(!pthread_key_create(&key, destroy_value));
	for (int i = 0; i < 10; i++)
		in_threads(set_value, 4);
	EXPECT(work, 20);
	EXPECT(in_destructor, 40 * 1000 * sysconf(_SC_THREAD_DESTRUCTOR_ITERATIONS));
}

UNTRACED static void work_in_little_room(void)
{
	call(work, MANY);
}

UNTRACED static void *switch_to_full_stack(void *unused)
{
	const size_t guard = 1 << 16;
	char *room =
		mmap(NULL, 2 * guard, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ucontext_t home, cramped;

	CHECK(room != MAP_FAILED && !mprotect(room, guard, PROT_NONE) && !getcontext(&cramped));
	cramped.uc_stack = (stack_t){ .ss_sp = room + guard, .ss_size = atol(arguments[0]) };
	cramped.uc_link = &home;
	makecontext(&cramped, work_in_little_room, 0);
	CHECK(!swapcontext(&home, &cramped));
	return unused;
}

/* The first event and the refills come with only so many bytes of stack left. */
SCENARIO(nearly_full_stack)
{
	join(spawn(switch_to_full_stack, NULL));
	EXPECT(work, MANY);
}

SCENARIO(smallest_stack)
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	CHECK(!pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN));
	CHECK(!pthread_create(&thread, &attributes, work_twice, NULL));
	join(thread);
	EXPECT(work, 2);
}

UNTRACED static void *name_self_at_the_end(void *unused)
{
	call(work, 1);
	CHECK(!pthread_setname_np(pthread_self(), "named-last"));
	return unused;
}

UNTRACED static void *work_then_sleep(void *unused)
{
	call(work, 1);
	pthread_barrier_wait(&barrier);
	for (;;)
		pause();
	return unused;
}

SCENARIO(late_names)
{
	join(spawn(name_self_at_the_end, NULL));
	pthread_barrier_init(&barrier, NULL, 2);

	const pthread_t sleeper = spawn(work_then_sleep, NULL);

	pthread_barrier_wait(&barrier);
	CHECK(!pthread_setname_np(sleeper, "named-asleep"));
	call(work, 1);
	CHECK(!pthread_setname_np(pthread_self(), "named-main"));
	EXPECT(work, 3);
}
