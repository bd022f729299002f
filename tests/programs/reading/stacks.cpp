/* Each scenario, named by the argument, bends the stack in its own way. */
#include "other_stack.h"

#include <array>
#include <csetjmp>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <luge.h>
#include <pthread.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#define TRACED extern "C" __attribute__((noinline, disable_tail_calls))
#define UNTRACED extern "C" __attribute__((noinline, disable_tail_calls, xray_never_instrument))

constexpr int ROUNDS = 10;
constexpr int COROUTINES = 50;
constexpr size_t ROOM = 32 << 10;

volatile int counter;
std::array<ucontext_t, COROUTINES> coroutines;
ucontext_t scheduler;
size_t current;
bool is_symmetric;
bool must_land;
sigjmp_buf landing;

TRACED void after()
{
	counter = counter + 1;
}

TRACED void thrower()
{
	if (counter >= 0)
		throw 1;
}

TRACED void dive(int depth, void (*bottom)())
{
	if (depth)
		dive(depth - 1, bottom);
	else
		bottom();
}

UNTRACED void catch_untraced()
{
	try {
		dive(3, thrower);
	} catch (int) {
		after();
	}
}

TRACED void catch_in_recursion(int depth)
{
	if (!depth) {
		thrower();
		return;
	}
	if (depth != 2) {
		catch_in_recursion(depth - 1);
		return;
	}
	try {
		catch_in_recursion(depth - 1);
	} catch (int) {
		counter = 0;
	}
}

TRACED void exceptions()
{
	for (int round = 0; round < ROUNDS; round++) {
		catch_untraced();
		catch_in_recursion(3);
	}
}

TRACED void quit()
{
	pthread_exit(nullptr);
}

TRACED void *quitter(void *unused)
{
	pthread_key_t key;

	pthread_key_create(&key, reinterpret_cast<void (*)(void *)>(after));
	pthread_setspecific(key, &key);
	dive(3, quit);
	return unused;
}

TRACED void *deep(void *unused)
{
	dive(1000000, after);
	return unused;
}

UNTRACED void in_thread(void *(*start)(void *))
{
	pthread_attr_t attributes;
	pthread_t thread;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, 128 << 20);
	pthread_create(&thread, &attributes, start, nullptr);
	pthread_join(thread, nullptr);
}

TRACED void handler(int /*signal*/)
{
	after();
	if (must_land)
		siglongjmp(landing, 1);
}

TRACED void interrupted()
{
	raise(SIGUSR1);
}

TRACED void signals(char *room)
{
	stack_t stack = {};
	struct sigaction action = {};

	stack.ss_sp = room;
	stack.ss_size = ROOM;
	action.sa_handler = handler;
	action.sa_flags = SA_ONSTACK;
	sigaltstack(&stack, nullptr);
	sigaction(SIGUSR1, &action, nullptr);
	for (volatile int round = 0; round < ROUNDS; round = round + 1) {
		if (!sigsetjmp(landing, 1))
			interrupted();
		after();
	}
}

TRACED void yield()
{
	ucontext_t *own = &coroutines[current];

	if (is_symmetric)
		current = (current + 1) % COROUTINES;
	swapcontext(own, is_symmetric ? &coroutines[current] : &scheduler);
}

TRACED void body()
{
	for (int round = 0; round < ROUNDS; round++) {
		after();
		yield();
	}
}

TRACED void resume(size_t which)
{
	current = which;
	swapcontext(&scheduler, &coroutines[which]);
}

TRACED void schedule(bool descending)
{
	static std::array<std::array<char, ROOM>, COROUTINES> rooms;

	for (size_t at = 0; at < COROUTINES; at++) {
		getcontext(&coroutines[at]);
		coroutines[at].uc_stack.ss_sp = rooms[descending ? COROUTINES - 1 - at : at].data();
		coroutines[at].uc_stack.ss_size = ROOM;
		coroutines[at].uc_link = &scheduler;
		makecontext(&coroutines[at], body, 0);
	}
	for (int round = 0; round <= (is_symmetric ? 0 : ROUNDS); round++)
		for (size_t at = 0; at < COROUTINES; at++)
			resume(at);
}

TRACED void forker()
{
	if (fork())
		wait(nullptr);
	else
		after();
}

TRACED void starter()
{
	luge_start("output=luge.trace");
	after();
}

TRACED void crash()
{
	raise(SIGKILL);
}

extern "C" __attribute__((noinline)) void tail_caller()
{
	after();
}

int main(int argc, char **argv)
{
	std::array<char, ROOM> local_room;
	const char *scenario = argv[argc - 1];

	is_symmetric = strstr(scenario, "symmetric");
	if (!strcmp(scenario, "exceptions"))
		exceptions();
	if (!strcmp(scenario, "pthread_exit"))
		in_thread(quitter);
	if (!strcmp(scenario, "deep"))
		in_thread(deep);
	must_land = strstr(scenario, "landing");
	if (strstr(scenario, "signals")) {
		const long megabytes = strtol(scenario, nullptr, 10);

		signals(megabytes ? other_stack(megabytes, ROOM) : local_room.data());
	}
	if (strstr(scenario, "coroutines"))
		schedule(strstr(scenario, "descending"));
	if (!strcmp(scenario, "fork"))
		dive(0, forker);
	if (!strcmp(scenario, "start"))
		dive(0, starter);
	if (!strcmp(scenario, "crash"))
		dive(0, crash);
	if (!strcmp(scenario, "tail"))
		dive(0, tail_caller);
	return 0;
}
