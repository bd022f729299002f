/* Programs that drive luge from inside. */
#include "work.h"

#include <dlfcn.h>
#include <luge.h>
#include <mach-o/dyld.h>

enum { ROUNDS = 20, CALLS = 1000 };

LEAF(counted)
LEAF(toggled)
LEAF(steady)

static atomic_bool is_done;
static atomic_long laps[THREADS];

UNTRACED static void succeed(int result)
{
	if (result < 0)
		dprintf(2, "%s\n", luge_error());
	CHECK(result >= 0);
}

/* The pauses keep the trace small, however slow the other thread is. */
UNTRACED static void *keep_calling(void *index)
{
	while (!is_done) {
		call(toggled, CALLS);
		call(steady, CALLS);
		if (++laps[(intptr_t)index] % 16 == 0)
			usleep(1000);
	}
	return NULL;
}

/* Until each thread has run a whole lap that began after this call. */
UNTRACED static void await_laps(void)
{
	for (int i = 0; i < THREADS; i++)
		for (const long before = laps[i]; laps[i] < before + 2;)
			usleep(100);
}

/* Returns how often the threads called steady(). */
UNTRACED static long under_load(void (*step)(int round))
{
	pthread_t workers[THREADS];
	long total = 0;

	for (intptr_t i = 0; i < THREADS; i++)
		workers[i] = spawn(keep_calling, (void *)i);
	for (int round = 0; round < ROUNDS; round++)
		step(round);
	is_done = true;
	for (int i = 0; i < THREADS; i++) {
		join(workers[i]);
		total += laps[i] * CALLS;
	}
	return total;
}

UNTRACED static void toggle(int round)
{
	(void)round;
	CHECK(luge_unpatch("toggled") == 1 && luge_unpatch("counted") == 1);
	call(counted, 7);
	await_laps();
	CHECK(luge_patch("toggled") == 1 && luge_patch("counted") == 1);
	call(counted, 10);
	await_laps();
}

/* steady() shares its page with the functions that are switched, and must not lose one event. */
UNTRACED static void toggles(void)
{
	succeed(luge_start(NULL));

	const long calls = under_load(toggle);

	succeed(luge_stop());
	EXPECT(steady, calls);
	EXPECT(counted, ROUNDS * 10);
}

UNTRACED static void restart(int round)
{
	char options[32];

	snprintf(options, sizeof options, "output=%d.trace", round);
	succeed(luge_start(options));
	call(counted, round + 1);
	await_laps();
	succeed(luge_stop());
	call(counted, 5);
}

UNTRACED static void restarts(void)
{
	under_load(restart);
}

UNTRACED static void snapshot(int round)
{
	char path[32];

	call(counted, 100);
	await_laps();
	snprintf(path, sizeof path, "%d.trace", round);
	succeed(luge_snapshot(path, 0));
}

UNTRACED static void snapshots(void)
{
	succeed(luge_start("ring=128K"));
	under_load(snapshot);
	usleep(10000);

	const uint64_t since = luge_now();

	usleep(10000);
	call(counted, 33);
	succeed(luge_snapshot("latest.trace", since));
}

/* The loader reads its variable at each call. */
UNTRACED static void recovers(void)
{
	const char *refusal = getenv("REFUSAL");

	/* A first recording links the trampolines, so that it is a sled that fails. */
	succeed(luge_start("only=steady"));
	succeed(luge_stop());
	CHECK(refusal && !setenv("LOADER_REFUSES", refusal, 1));
	CHECK(luge_start(NULL) == -EACCES);
	dprintf(2, "%s\n", luge_error());
	call(counted, 5);
	unsetenv("LOADER_REFUSES");
	succeed(luge_start(NULL));
	call(counted, 10);
	call(steady, 10);
	EXPECT(counted, 10);
	EXPECT(steady, 10);
}

/* Leaves gaps of one, two and three keys, and then checks that the others kept their values. */
UNTRACED static void fragments_keys(void)
{
	static const char kept[] = "k.k..k...k";
	pthread_key_t keys[sizeof kept - 1];

	for (size_t i = 0; kept[i]; i++)
		CHECK(!pthread_key_create(&keys[i], NULL));
	for (size_t i = 0; kept[i]; i++)
		CHECK(kept[i] == 'k' ? !pthread_setspecific(keys[i], &keys[i])
				     : !pthread_key_delete(keys[i]));
	succeed(luge_start(NULL));
	call(counted, MANY);
	for (size_t i = 0; kept[i]; i++)
		CHECK(kept[i] != 'k' || pthread_getspecific(keys[i]) == &keys[i]);
	EXPECT(counted, MANY);
}

static atomic_bool is_forking, is_loading;

/* Registered ahead of luge's callback. Both run under dyld's lock. */
UNTRACED static void notice_image(const struct mach_header *header, intptr_t slide)
{
	(void)header, (void)slide;
	if (is_forking)
		is_loading = true;
}

/* Registered ahead of luge's handlers, so it runs while they hold their lock. */
UNTRACED static void linger_in_fork(void)
{
	is_forking = true;
	while (!is_loading)
		usleep(100);
}

UNTRACED static void *load_during_fork(void *path)
{
	while (!is_forking)
		usleep(100);
	return dlopen(path, RTLD_NOW);
}

UNTRACED static void forks_while_loading(void)
{
	_dyld_register_func_for_add_image(notice_image);
	CHECK(!pthread_atfork(linger_in_fork, NULL, NULL));
	succeed(luge_start(NULL));

	pthread_t loader = spawn(load_during_fork, getenv("PLUGIN"));
	const pid_t child = fork();

	if (!child)
		_exit(0);
	CHECK(!wait_for(child));
	call((long (*)(long))dlsym(join(loader), "in_plugin"), 100);
	EXPECT(in_plugin, 100);
}

int __xray_set_handler(void (*handler)(int32_t id, int kind));
int __xray_patch(void);
int __xray_unpatch(void);
uintptr_t __xray_function_address(int32_t id);

static long events_by_kind[3];

UNTRACED static void count_event(int32_t id, int kind)
{
	CHECK(__xray_function_address(id) == (uintptr_t)counted);
	events_by_kind[kind]++;
}

/* Each of those calls returns 1 for success. */
UNTRACED static void uses_llvm_api(void)
{
	CHECK(__xray_set_handler(count_event) == 1 && __xray_patch() == 1);
	call(counted, 10);
	CHECK(__xray_unpatch() == 1);
	call(counted, 5);
	dprintf(1, "%ld entries, %ld exits\n", events_by_kind[0], events_by_kind[1]);
}

UNTRACED int main(int argc, char **argv)
{
	CHECK(argc == 2);
	RUN_IF_NAMED(toggles);
	RUN_IF_NAMED(restarts);
	RUN_IF_NAMED(snapshots);
	RUN_IF_NAMED(recovers);
	RUN_IF_NAMED(fragments_keys);
	RUN_IF_NAMED(uses_llvm_api);
	RUN_IF_NAMED(forks_while_loading);
	return 2;
}
