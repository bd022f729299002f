// Slow calls that come to no ordinary exit, and quick ones that could be taken for slow.
#include "safety/clock.h"
#include "safety/scenario.h"

#include <csetjmp>
#include <luge.h>
#include <stdexcept>

enum class Way : uint8_t { returns, throws, jumps, ends_thread, exits, forks, unpatches };

// Over the tests' threshold; and long enough for the runtime's thread to look twice.
constexpr useconds_t SLOW = 500000;
constexpr useconds_t IDLE = 1500000;

static std::jmp_buf *landing;

extern "C" {

LEAF(leaf)

TRACED void wait_for_database(useconds_t microseconds, Way way)
{
	usleep(microseconds);
	if (way == Way::throws)
		throw std::runtime_error("timeout");
	if (way == Way::jumps)
		std::longjmp(*landing, 1); // NOLINT(cert-err52-cpp): it is what is tested
	if (way == Way::ends_thread)
		pthread_exit(nullptr);
	if (way == Way::exits)
		exit(0);
	if (way == Way::unpatches)
		CHECK(luge_unpatch("serve") == 1);
	if (way == Way::forks && !fork()) {
		usleep(IDLE);
		_exit(0);
	}
	KEEP();
}

TRACED void serve(void (*before)(), useconds_t microseconds, Way way)
{
	if (before)
		before();
	wait_for_database(microseconds, way);
	KEEP();
}
}

HELPER Way chosen_way()
{
	return strcmp(arguments[0], "throws") ? Way::jumps : Way::throws;
}

template <typename Work> HELPER void survive(Work work)
{
	std::jmp_buf here;
	std::jmp_buf *const outer = landing;

	landing = &here;
	try {
		if (!setjmp(here)) // NOLINT(cert-err52-cpp)
			work();
	} catch (const std::runtime_error &) {
		KEEP();
	}
	landing = outer;
}

HELPER void fail_quickly()
{
	survive([]() UNTRACED { wait_for_database(0, chosen_way()); });
}

// Prints the nanoseconds around the call. No event follows for a long time, and then very many.
HELPER void serve_and_idle(void (*before)(), useconds_t microseconds, Way way)
{
	const long began = now_ns();

	survive([=]() UNTRACED { serve(before, microseconds, way); });
	dprintf(1, "%ld\n", now_ns() - began);
	usleep(IDLE);
	call(leaf, MANY);
	serve(nullptr, 0, Way::returns);
}

// These take "throws" or "jumps".

SCENARIO(slow_and_left)
{
	serve_and_idle(nullptr, SLOW, chosen_way());
}

SCENARIO(recovers_and_is_then_left)
{
	serve_and_idle(fail_quickly, SLOW, chosen_way());
}

SCENARIO(recovers_and_returns)
{
	serve_and_idle(fail_quickly, SLOW, Way::returns);
}

SCENARIO(quick_and_left)
{
	serve_and_idle(nullptr, 0, chosen_way());
}

SCENARIO(recovers_and_hangs)
{
	serve(
		[]() UNTRACED {
			fail_quickly();
			await_test();
		},
		0, Way::returns);
}

HELPER void *serve_and_end(void *unused)
{
	serve(nullptr, SLOW, Way::ends_thread);
	return unused;
}

SCENARIO(thread_ends)
{
	join(spawn(serve_and_end, nullptr));
}

SCENARIO(process_exits)
{
	serve(nullptr, SLOW, Way::exits);
}

SCENARIO(child_stays_in_the_call)
{
	serve(nullptr, 0, Way::forks);
	CHECK(wait(nullptr) > 0);
}

SCENARIO(unpatched_in_mid_call)
{
	serve_and_idle(nullptr, 0, Way::unpatches);
}

// Hangs until the test answers, and then waits for it once more.
SCENARIO(hangs)
{
	serve(await_test, 0, Way::returns);
	call(leaf, MANY);
	await_test();
}
