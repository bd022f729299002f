/* Patching under load through luge's own API. */
#include "patching.h"

#include <luge.h>

UNTRACED static void *toggle(void *index)
{
	const char *glob = (intptr_t)index % 2 ? "leaf" : "*";

	for (int i = 0; i < 300; i++) {
		CHECK(luge_unpatch(glob) > 0);
		call(tail, 10);
		CHECK(luge_patch(glob) > 0);
	}
	return NULL;
}

UNTRACED static void end_with_exact_count(void)
{
	CHECK(luge_patch("*") == 3);
	check_no_code_is_writable();
	call(counted, 1000);
	CHECK(!luge_stop());
	check_no_code_is_writable();
	call(counted, 1000);
	EXPECT(counted, 1000);
}

SCENARIO(threads_toggle_under_load)
{
	CHECK(!luge_start("output=luge.trace ring=64K"));
	start_load();
	in_threads(toggle, 3);
	stop_load();
	end_with_exact_count();
}

UNTRACED static void *start_and_stop(void *unused)
{
	for (int i = 0; i < 50; i++) {
		const int started = luge_start("output=luge.trace ring=64K");

		call(tail, 10);

		const int stopped = luge_stop();

		CHECK(!started || started == -EALREADY);
		CHECK(!stopped || stopped == -ENOENT);
	}
	return unused;
}

SCENARIO(threads_start_and_stop_under_load)
{
	start_load();
	in_threads(start_and_stop, 3);
	stop_load();
	CHECK(!luge_start("output=luge.trace"));
	end_with_exact_count();
}

UNTRACED static void *toggle_until_stopped(void *unused)
{
	while (!stop) {
		CHECK(luge_unpatch("*") > 0 && luge_patch("*") > 0);
		usleep(10);
	}
	return unused;
}

UNTRACED static void patch_in_child(void)
{
	CHECK(luge_unpatch("*") == 3 && luge_patch("*") == 3);
	call(counted, 10);
}

SCENARIO(fork_meanwhile)
{
	CHECK(!luge_start("output=luge.trace"));
	fork_while(toggle_until_stopped, patch_in_child);
	CHECK(!luge_stop());
	EXPECT(counted, FORKS * 10);
}

SCENARIO(forbidden)
{
	forbid_writing_code();

	const int started = luge_start("output=luge.trace");

	call(counted, 100);
	check_no_code_is_writable();
	dprintf(1, "refused %d %s\n", -started, luge_error());
	CHECK(luge_stop() == -ENOENT);
}

/* The sleds cannot be put back, yet must be harmless once the file is closed. */
SCENARIO(forbidden_later)
{
	CHECK(!luge_start("output=luge.trace"));
	call(counted, 100);
	forbid_writing_code();
	luge_stop();
	call(tail, MANY);
	check_no_code_is_writable();
	EXPECT(counted, 100);
}

SCENARIO(plain)
{
	call(counted, 100);
	check_no_code_is_writable();
	EXPECT(counted, 100);
}

SCENARIO(forbidden_from_the_start)
{
	forbid_writing_code();
	become("plain", NULL);
}
