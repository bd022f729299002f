/* Programs that are hard at work when luge attaches. Each prints its pid, and then answers
 * one-letter questions until its input ends. The first argument is a plug-in. */
#include "recording/load.h"

#include <dlfcn.h>
#include <link.h>
#include <poll.h>
#include <sys/time.h>

HELPER void allocate_and_check(void)
{
	enum { BLOCKS = 64 };
	uint8_t *blocks[BLOCKS];

	for (size_t i = 0; i < BLOCKS; i++) {
		blocks[i] = malloc(1 + 37 * i);
		CHECK(blocks[i]);
		memset(blocks[i], (int)i, 1 + 37 * i);
	}
	KEEP();
	for (size_t i = 0; i < BLOCKS; i++) {
		for (size_t at = 0; at <= 37 * i; at += 64)
			CHECK(blocks[i][at] == i);
		free(blocks[i]);
	}
}

HELPER void use_plugin(void)
{
	void *plugin = dlopen(arguments[0], RTLD_NOW);

	CHECK(plugin);
	call(*(long (**)(long))dlsym(plugin, "plugin_entry"), 3);
	CHECK(!dlclose(plugin));
}

HELPER int count_image(struct dl_phdr_info *image, size_t size, void *count)
{
	(void)image, (void)size;
	for (int i = 0; i < 100; i++)
		++*(volatile long *)count;
	return 0;
}

HELPER void list_images(void)
{
	long count = 0;

	dl_iterate_phdr(count_image, &count);
	CHECK(count);
}

HELPER void *allocate_once(void *unused)
{
	allocate_and_check();
	return unused;
}

HELPER void start_a_thread(void)
{
	join(spawn(allocate_once, NULL));
}

static pthread_rwlock_t counting = PTHREAD_RWLOCK_INITIALIZER;
static atomic_bool wants_to_count;
static atomic_long ticks;

HELPER void *repeat(void *job)
{
	while (!load_ends) {
		while (wants_to_count)
			sched_yield();
		pthread_rwlock_rdlock(&counting);
		((void (*)(void))job)();
		pthread_rwlock_unlock(&counting);
		call(handle, 10);
	}
	return NULL;
}

/* Usage is counted between two jobs, when no plug-in is loaded. */
HELPER void answer(char question)
{
	if (question == 'u') {
		wants_to_count = true;
		pthread_rwlock_wrlock(&counting);
		print_usage();
		wants_to_count = false;
		pthread_rwlock_unlock(&counting);
		return;
	}
	if (question == 'l')
		use_plugin();
	if (question == 'f') {
		const pid_t child = fork();

		if (!child)
			_exit(is_patched(handle) || count_entries("/proc/self/task") != 3);
		CHECK(!wait_for(child));
	}
	call(handle, 7);
	dprintf(1, "%d%d%d\n", is_patched(handle), is_patched(parse), is_patched(lookup));
}

/* With a job it never waits, so that luge must catch a thread as it runs. */
HELPER void serve(void (*job)(void))
{
	struct pollfd input = { .events = POLLIN };
	char question;

	dprintf(1, "%d\n", getpid());
	for (;;) {
		while (job && poll(&input, 1, 0) <= 0)
			job();
		if (read(0, &question, 1) != 1)
			return;
		answer(question);
	}
}

SCENARIO(idle)
{
	serve(NULL);
}

HELPER void tick(int signal)
{
	(void)signal;
	for (int i = 0; i < 1000; i++)
		ticks++;
}

HELPER void start_ticks(void)
{
	const struct itimerval often = { { 0, 1000 }, { 0, 1000 } };

	CHECK(signal(SIGALRM, tick) != SIG_ERR && !setitimer(ITIMER_REAL, &often, NULL));
}

HELPER void do_everything(void)
{
	allocate_and_check();
	use_plugin();
	list_images();
}

SCENARIO(alone)
{
	start_ticks();
	serve(do_everything);
}

HELPER void serve_beside(void (*const *jobs)(void), size_t count)
{
	pthread_t threads[8];

	for (size_t i = 0; i < count; i++)
		threads[i] = spawn(repeat, (void *)jobs[i]);
	serve(allocate_and_check);
	load_ends = true;
	for (size_t i = 0; i < count; i++)
		join(threads[i]);
}

SCENARIO(threaded)
{
	start_ticks();
	serve_beside((void (*const[])(void)){ do_everything, do_everything }, 2);
}

SCENARIO(births)
{
	serve_beside((void (*const[])(void)){ start_a_thread, start_a_thread, start_a_thread }, 3);
}

HELPER void *serve_and_exit(void *first_thread)
{
	join((pthread_t)first_thread);
	serve(NULL);
	exit(0);
}

SCENARIO(first_thread_ends)
{
	spawn(serve_and_exit, (void *)pthread_self());
	pthread_exit(NULL);
}
