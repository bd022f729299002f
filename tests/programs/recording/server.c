/* A threaded server, for the flight recorder, slow calls and live control. */
#include "recording/load.h"
#include "safety/clock.h"

TRACED void reload_cache(useconds_t microseconds)
{
	usleep(microseconds);
	KEEP();
}

TRACED void serve_request(long request)
{
	CHECK(handle(request) == request + 1);
	if (request == 1000)
		reload_cache(1000000);
	KEEP();
}

static atomic_long long_requests;

HELPER void *serve_share(void *index)
{
	long began = now_ns();

	for (long i = 0; i < 250000; i++) {
		serve_request((intptr_t)index * 250000 + i);

		const long ended = now_ns();

		if (ended - began > 800000000)
			long_requests++;
		began = ended;
	}
	return NULL;
}

/* Prints how many requests took over 0.8 s. */
SCENARIO(one_slow_request)
{
	in_threads(serve_share, 4);
	dprintf(1, "%ld\n", (long)long_requests);
}

TRACED void long_job(void)
{
	reload_cache(200000);
	call(handle, MANY);
	KEEP();
}

/* Prints the nanoseconds around the call. */
SCENARIO(slow_call_outgrows_the_ring)
{
	const long began = now_ns();

	long_job();
	dprintf(1, "%ld\n", now_ns() - began);
	call(handle, MANY);
}

SCENARIO(storm)
{
	for (int i = 0; i < 200; i++) {
		reload_cache(1000);
		call(handle, 2000);
	}
}

/* The slow calls end at each place around the end of a block of 8 KiB. Each is in a process of its
 * own, which starts a block and has a rate limit to itself. */
SCENARIO(slow_calls_end_with_their_blocks)
{
	for (size_t words = 0; words < 10; words++) {
		const pid_t child = fork();

		if (!child) {
			char padding[64] = { 0 };

			call(parse, 399);
			luge_mark(memset(padding, '-', 4 * words));
			reload_cache(1000);
			call(lookup, 5000);
			_exit(0);
		}
		CHECK(!wait_for(child));
	}
}

TRACED void last_words(void)
{
	luge_mark("going down");
	raise(SIGKILL);
	KEEP();
}

SCENARIO(killed)
{
	call(handle, MANY);
	last_words();
}

TRACED void inner_loop(void)
{
	call(handle, MANY);
	KEEP();
}

TRACED void outer_loop(void)
{
	inner_loop();
	KEEP();
}

SCENARIO(nested)
{
	outer_loop();
}

HELPER void *serve_briefly(void *unused)
{
	call(handle, 50);
	return unused;
}

SCENARIO(churn)
{
	for (int i = 0; i < 500; i++)
		in_threads(serve_briefly, 4);
}

SCENARIO(snapshots)
{
	char path[32];

	CHECK(!luge_start("ring=64K"));
	start_load();
	for (int i = 0; i < 20; i++) {
		await_rounds(20);
		snprintf(path, sizeof path, "snapshot%d", i);
		CHECK(!luge_snapshot(path, 0));
	}
	end_load();
}

SCENARIO(snapshot_since)
{
	CHECK(!luge_start("ring=1M"));
	call(parse, 1000);
	usleep(20000);

	const uint64_t since = luge_now();

	usleep(20000);
	call(lookup, 70);
	CHECK(!luge_snapshot("recent", since) && !luge_snapshot("all", 0));
}

/* Answers one-letter questions, until its input ends. */
SCENARIO(interactive)
{
	char question;

	start_load();
	await_rounds(1);
	dprintf(1, "%d\n", getpid());
	while (read(0, &question, 1) == 1) {
		if (question == 'c')
			closefrom(3);
		await_rounds(2);
		if (question == 'u')
			print_usage();
		else
			dprintf(1, "%d%d%d\n", is_patched(handle), is_patched(parse),
				is_patched(lookup));
	}
	end_load();
}

/* Lasts until a byte arrives. */
TRACED bool await_byte(void)
{
	char byte;

	dprintf(1, "%d\n", getpid());
	return read(0, &byte, 1) == 1;
}

SCENARIO(one_call_for_each_byte)
{
	while (await_byte())
		continue;
}

TRACED void switches_itself(bool on)
{
	CHECK((on ? luge_patch : luge_unpatch)("switches_itself") == 1);
	KEEP();
}

SCENARIO(watched_function_is_switched)
{
	switches_itself(false);
	switches_itself(true);
	switches_itself(true);
	KEEP();
}

HELPER void serve_at_exit(void)
{
	call(handle, 7);
}

SCENARIO(main_thread_leaves)
{
	CHECK(!atexit(serve_at_exit));
	spawn(serve_briefly, NULL);
	pthread_exit(NULL);
}
