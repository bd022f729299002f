/* What a thread's call tree and XRay's logs reserve, and what happens when there is no room. */
#include "safety/scenario.h"

#include <fcntl.h>
#include <semaphore.h>
#include <sys/resource.h>

enum { THREADS = 200, STACK_SIZE = 256 << 10, DEEP = 3000, REFUSED_CALLS = 100000 };

LEAF(work)
LEAF(afterwards)

/* Each level is a path of its own. */
TRACED long descend(long levels)
{
	const long result = levels > 1 ? descend(levels - 1) : 0;

	KEEP();
	return result + 1;
}

static sem_t has_worked;

HELPER void *work_then_idle(void *unused)
{
	work(0);
	sem_post(&has_worked);
	pause();
	return unused;
}

HELPER long mapped_bytes(void)
{
	char text[64] = { 0 };
	const int fd = open("/proc/self/statm", O_RDONLY);

	CHECK(read(fd, text, sizeof text - 1) > 0 && !close(fd));
	return strtol(text, NULL, 10) * getpagesize();
}

/* Prints the address space that each thread took beyond its stack. */
SCENARIO(idle_threads)
{
	const long before = mapped_bytes();
	pthread_attr_t attributes;
	pthread_t thread;

	CHECK(!sem_init(&has_worked, 0, 0) && !pthread_attr_init(&attributes) &&
	      !pthread_attr_setstacksize(&attributes, STACK_SIZE));
	for (int i = 0; i < THREADS; i++)
		CHECK(!pthread_create(&thread, &attributes, work_then_idle, NULL) &&
		      !sem_wait(&has_worked));
	dprintf(1, "%ld\n", (mapped_bytes() - before) / THREADS - STACK_SIZE);

	void *volatile block = malloc(32 << 20);

	CHECK(block);
	free(block);
}

HELPER void set_limit(int resource, rlim_t value)
{
	struct rlimit limit;

	CHECK(!getrlimit(resource, &limit));
	limit.rlim_cur = value < limit.rlim_max ? value : limit.rlim_max;
	CHECK(!setrlimit(resource, &limit));
}

static long limits_read;

/* The runtime asks for the limit whenever it tries to add to the file. The linker's --wrap sends it
 * here. */
UNTRACED int __wrap_luge_direct_getrlimit(int resource, struct rlimit *limit)
{
	limits_read++;
	return getrlimit(resource, limit);
}

/* Under the limit the stack cannot grow. */
__attribute__((noinline)) HELPER void deepen_stack(void)
{
	volatile char room[1 << 20];

	for (size_t at = sizeof room; at; at -= 1024)
		room[at - 1] = 0;
}

/* Prints how often the runtime tried to add to the file under the limit. */
HELPER void starve(int resource, bool has_tree)
{
	deepen_stack();
	if (has_tree)
		work(0);
	set_limit(resource, 0);
	limits_read = 0;
	descend(DEEP);
	call(work, REFUSED_CALLS);
	set_limit(resource, RLIM_INFINITY);
	dprintf(1, "%ld\n", limits_read);
	usleep(1200000); /* attempts are at most a second apart */
	descend(DEEP);
	call(afterwards, 100);
}

/* The first argument is the limit, and the second says whether the thread has a tree by then. */
SCENARIO(no_room_for_a_while)
{
	starve(strcmp(arguments[0], "memory") ? RLIMIT_FSIZE : RLIMIT_AS, *arguments[1] == '1');
}
