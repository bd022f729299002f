/* <luge.h>, used from inside. */
#include "recording/load.h"

#define FAILS(call, error, words) CHECK((call) == -(error) && strstr(luge_error(), words))

SCENARIO(plain)
{
	call(handle, 10);
}

SCENARIO(idle)
{
	call(handle, 10);
	CHECK(!is_patched(handle) && !luge_mark("unheard"));
	for (int signal = 1; signal < 32; signal++) {
		struct sigaction action;

		CHECK(!sigaction(signal, NULL, &action));
		CHECK(action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN);
	}
	print_usage();
}

SCENARIO(twice)
{
	call(handle, 5);
	CHECK(!luge_start("output=first") && is_patched(handle));
	call(handle, 100);
	CHECK(!luge_mark("half way"));
	CHECK(!luge_stop() && !is_patched(handle));
	call(handle, 5);
	CHECK(!luge_start("output=second only=parse"));
	call(handle, 30);
	CHECK(!luge_stop());
}

SCENARIO(one_by_one)
{
	CHECK(!luge_start(NULL));
	CHECK(luge_unpatch("*") == 3 && !is_patched(handle));
	call(handle, 10);
	CHECK(luge_patch("l??kup") == 1 && luge_patch("nothing") == 0);
	CHECK(is_patched(lookup) && !is_patched(parse));
	call(handle, 20);
	CHECK(luge_patch("*e") == 2);
	call(handle, 40);
}

HELPER void *see_no_error(void *unused)
{
	CHECK(!*luge_error());
	return unused;
}

SCENARIO(errors)
{
	errno = EDOM;
	FAILS(luge_stop(), ENOENT, "nothing is being recorded");
	FAILS(luge_patch("*"), ENOENT, "nothing is being recorded");
	FAILS(luge_snapshot("saved", 0), ENOENT, "no flight recorder");
	FAILS(luge_start("outptu=x"), EINVAL, "did you mean 'output'");
	FAILS(luge_start("output=missing/x"), ENOENT, "missing/x");
	FAILS(luge_mark(NULL), EINVAL, "NULL");
	CHECK(!is_patched(handle) && !luge_start(""));
	FAILS(luge_start("output=other"), EALREADY, "luge.trace");
	FAILS(luge_snapshot("saved", 0), EINVAL, "ring=SIZE");
	FAILS(luge_patch(NULL), EINVAL, "NULL");
	CHECK(!luge_stop() && errno == EDOM);
	join(spawn(see_no_error, NULL));
}

SCENARIO(now)
{
	struct timespec clock;
	const uint64_t before = luge_now();

	CHECK(!clock_gettime(CLOCK_MONOTONIC, &clock));

	const uint64_t between = (uint64_t)clock.tv_sec * 1000000000 + (uint64_t)clock.tv_nsec;

	CHECK(before <= between && between <= luge_now());
}

/* A thread that has been joined can stay listed for a moment. */
HELPER void print_settled_usage(void)
{
	for (int i = 0; i < 1000 && count_entries("/proc/self/task") > 5; i++)
		usleep(10000);
	print_usage();
}

SCENARIO(cycles)
{
	enum { WARMING_ROUNDS = 20000 };
	static const char *const modes[] = { "", "ring=64K when=handle>1s", "profile",
					     "budget=5% control alloc" };

	start_load();
	/* The runtime keeps as many packers as were ever in use at once. A recording that packs far
	 * more blocks than all the cycles do makes them beforehand. */
	CHECK(!luge_start(""));
	await_rounds(WARMING_ROUNDS);
	CHECK(!luge_stop());
	for (int cycle = 0; cycle < 1040; cycle++) {
		if (cycle == 40)
			print_settled_usage();
		CHECK(!luge_start(modes[cycle % 4]));
		if (cycle < 40 || cycle % 25 == 0)
			await_rounds(2);
		CHECK(!luge_stop());
	}
	print_settled_usage();
	end_load();
}
