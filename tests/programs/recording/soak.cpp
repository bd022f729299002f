/* A server with threads, churn, forks, dlopen and exceptions, some of whose requests are slow on
 * purpose: soak SEED PLUGIN. It times every request itself, and adds those that took long to the
 * file "requests". Each byte of its input is a command, which it answers with a line. */
#include "safety/check.h"
#include "safety/clock.h"

#include <atomic>
#include <dlfcn.h>
#include <fcntl.h>
#include <luge.h>

enum {
	WORKERS = 3,
	NOTED_FROM_NS = 10 * 1000 * 1000, /* half of the test's threshold */
	MILD_US = 25 * 1000,
	WORST_US = 400 * 1000,
	MANY_REQUESTS = 500, /* their events fill a ring */
};

struct request {
	useconds_t stall_us;
	bool times_out;
	long (*plugin)(long);
	long stalled_ns;
};

extern "C" {

LEAF(parse)

TRACED void stall(request *served)
{
	const long began = now_ns();

	usleep(served->stall_us);
	served->stalled_ns = now_ns() - began;
}

TRACED void time_out()
{
	throw 0;
}

TRACED void serve(request *served)
{
	call(parse, 10);
	if (served->plugin)
		call(served->plugin, 1);
	if (served->stall_us)
		stall(served);
	if (served->times_out)
		time_out();
	KEEP();
}

TRACED void crash()
{
	raise(SIGKILL);
	KEEP();
}
}

static int log_file;
static unsigned seed;
static const char *plugin_path;
static std::atomic<bool> must_end;
static std::atomic<bool> must_crash;
static std::atomic<pid_t> crashed;

HELPER bool one_in(unsigned *random, int chances)
{
	return rand_r(random) % chances == 0;
}

HELPER void serve_and_note(request served)
{
	const long began = now_ns();

	try {
		serve(&served);
	} catch (int) {
		KEEP();
	}

	const long took = now_ns() - began;

	if (took > NOTED_FROM_NS)
		dprintf(log_file, "%d %d %ld %ld %ld\n", getpid(), gettid(), began, took,
			served.stalled_ns);
}

HELPER void serve_some(unsigned *random, int count, bool may_throw, long (*plugin)(long))
{
	for (int i = 0; i < count; i++) {
		const bool is_slow = one_in(random, 4000);

		serve_and_note({ is_slow ? MILD_US + (useconds_t)rand_r(random) % MILD_US : 0,
				 may_throw && one_in(random, is_slow ? 3 : 200), plugin, 0 });
	}
}

HELPER void *work(void *index)
{
	unsigned random = seed + (unsigned)(intptr_t)index;

	for (; !must_end; usleep(5000))
		serve_some(&random, 100, true, nullptr);
	return nullptr;
}

HELPER void *work_briefly(void *random)
{
	serve_some((unsigned *)random, 200, true, nullptr);
	return nullptr;
}

/* The child does not throw: another thread may have held the unwinder's lock at the fork. */
HELPER void work_in_child(unsigned *random, bool crashes)
{
	unsigned childs = (unsigned)rand_r(random);
	const pid_t child = fork();

	if (!child) {
		serve_some(&childs, MANY_REQUESTS, false, nullptr);
		if (crashes)
			crash();
		_exit(0);
	}
	CHECK(wait_for(child) == (crashes ? SIGKILL : 0));
	if (crashes)
		crashed = child;
}

HELPER void work_in_plugin(unsigned *random)
{
	void *plugin = dlopen(plugin_path, RTLD_NOW);

	CHECK(plugin);
	serve_some(random, 100, true, *(long (**)(long))dlsym(plugin, "plugin_entry"));
	CHECK(!dlclose(plugin));
}

HELPER void *churn(void *unused)
{
	unsigned random = ~seed;

	for (; !must_end; usleep(5000)) {
		if (must_crash.exchange(false))
			work_in_child(&random, true);
		else if (one_in(&random, 3))
			work_in_child(&random, false);
		else if (one_in(&random, 8))
			work_in_plugin(&random);
		else
			join(spawn(work_briefly, &random));
	}
	return unused;
}

/* Only a copy of its history can outlast the requests that follow it. */
HELPER void stall_and_go_on(useconds_t microseconds)
{
	serve_and_note({ microseconds, false, nullptr, 0 });
	for (int i = 0; i < 2 * MANY_REQUESTS; i++)
		call(parse, 10);
}

HELPER long obey(char command)
{
	if (command == 'w')
		stall_and_go_on(WORST_US);
	if (command == 's')
		CHECK(!luge_snapshot("snapshot", 0));
	if (command != 'c')
		return 0;
	crashed = 0;
	must_crash = true;
	while (!crashed)
		usleep(1000);
	return crashed;
}

UNTRACED int main(int argc, char **argv)
{
	pthread_t threads[WORKERS + 1];

	CHECK(argc == 3);
	seed = (unsigned)strtoul(argv[1], nullptr, 10) * 1000;
	plugin_path = argv[2];
	log_file = open("requests", O_WRONLY | O_CREAT | O_APPEND, 0600);
	CHECK(log_file >= 0);
	for (intptr_t i = 0; i <= WORKERS; i++)
		threads[i] = spawn(i < WORKERS ? work : churn, (void *)i);
	for (char command; read(0, &command, 1) == 1;)
		dprintf(1, "%ld\n", obey(command));
	must_end = true;
	for (const pthread_t thread : threads)
		join(thread);
	stall_and_go_on(MILD_US);
	return 0;
}
