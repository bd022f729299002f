/* Work for the built-in modes. */
#include "../other_stack.h"
#include "../safety/clock.h"
#include "program.h"

#include <atomic>
#include <csetjmp>
#include <csignal>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <sysexits.h>
#include <ucontext.h>

#ifdef DEFAULT_OPTIONS
extern "C" const char *__xray_default_options()
{
	return DEFAULT_OPTIONS;
}
#endif

TRACED void quick()
{
}

TRACED void nest()
{
	quick();
	quick();
}

TRACED void tail()
{
	[[clang::musttail]] return quick(); // NOLINT(readability-avoid-return-with-void-value)
}

TRACED_WITH_ARGUMENT void with_argument(uint64_t /*value*/)
{
}

/* Tests set the threshold to half of this. */
constexpr long SLEEP_US = 600000;

long slept_ns;

TRACED void slow()
{
	quick();

	const long began = now_ns();

	usleep(SLEEP_US);
	slept_ns = now_ns() - began;
}

TRACED void outer()
{
	nest();
	with_argument(7);
	slow();
	nest();
}

TRACED void recurse(int depth)
{
	if (depth > 1)
		recurse(depth - 1);
}

TRACED void emit_custom()
{
	CUSTOM_EVENT_OF("custom", 6);
}

TRACED void emit_typed()
{
#ifndef NO_TYPED_EVENTS /* llvm-xray refuses a binary that has one */
	TYPED_EVENT_OF(0x1234, "typed", 5);
#endif
}

TRACED void in_handler()
{
}

void *call_nest(void * /*unused*/)
{
	nest();
	return nullptr;
}

SCENARIO(nothing)
{
}

SCENARIO(calls)
{
	nest();
	tail();
	with_argument(0xfedcba9876543210);
	recurse(3);
	emit_custom();
}

SCENARIO(timed)
{
	outer();
}

/* A busy machine can hold up a quick call until it counts as slow. If all but the sleep took long
 * enough for that, the exit status asks the test for another run. */
SCENARIO(timed_without_delay)
{
	const long began = now_ns();

	outer();
	if (now_ns() - began - slept_ns > SLEEP_US * 1000 / 3)
		_exit(EX_TEMPFAIL);
}

SCENARIO(bracketed)
{
	quick();

	const long began = now_ns();

	slow();
	SHOW(now_ns() - began);
	SHOW(slept_ns);
}

SCENARIO(deep)
{
	recurse(100);
}

SCENARIO(typed)
{
	emit_typed();
	quick();
}

SCENARIO(many)
{
	for (int i = 0; i < 1 << 20; i++)
		quick();
}

SCENARIO(threads)
{
	nest();
	for (int i = 0; i < 3; i++)
		pthread_join(spawn(call_nest), nullptr);
}

TRACED void patch_inside()
{
	__xray_patch();
}

SCENARIO(exit_alone)
{
	__xray_unpatch();
	patch_inside();
	nest();
}

void print_argument(int32_t /*id*/, XRayEntryType /*type*/, uint64_t value)
{
	printf("argument %d\n", (int)value);
}

SCENARIO(argument_handler)
{
	with_argument(1);
	__xray_set_handler_arg1(print_argument);
	with_argument(2);
	__xray_remove_handler_arg1();
	with_argument(3);
}

TRACED pid_t fork_inside()
{
	return fork();
}

SCENARIO(fork)
{
	quick();

	const pid_t child = words[0] ? fork_inside() : fork();

	if (!child) {
		tail();
		exit(0);
	}
	waitpid(child, nullptr, 0);
	nest();
}

std::atomic<long> calls_made;

void *call_and_stay(void * /*unused*/)
{
	nest();
	calls_made++;
	for (;;)
		pause();
}

std::atomic<long> calls_awaited;

/* Runs only so far ahead, so that the log stays small however late the main thread wakes. */
void *call_for_ever(void * /*unused*/)
{
	for (;; calls_made++) {
		while (calls_made > calls_awaited + 100000)
			usleep(100);
		quick();
	}
}

void await_calls(long more)
{
	calls_awaited = calls_made + more;
	while (calls_made < calls_awaited)
		usleep(100);
}

SCENARIO(idle_threads)
{
	for (int i = 0; i < 4; i++)
		spawn(call_and_stay);
	while (calls_made < 4)
		usleep(100);
}

SCENARIO(busy_thread)
{
	spawn(call_for_ever);
	await_calls(3000);
	SHOW(calls_made.load());
}

SCENARIO(sudden_exit)
{
	scenario_idle_threads(words);
	nest();
	char *const environment[] = { (char *)"WORD=kept", nullptr };

	if (!strcmp(words[0], "execv"))
		execv("/bin/echo", words);
	if (!strcmp(words[0], "execlp"))
		execlp("echo", "echo", "kept", nullptr);
	if (!strcmp(words[0], "execle"))
		execle("/bin/sh", "sh", "-c", "echo $WORD", nullptr, environment);
	puts("kept");
	_exit(strcmp(words[0], "_exit") != 0);
}

SCENARIO(close_descriptors)
{
	for (int fd = 3; fd < 1024; fd++)
		close(fd);
	if (chdir("/"))
		abort();
	nest();
}

SCENARIO(size_limit)
{
	const rlimit limit = { 100000, 100000 };

	setrlimit(RLIMIT_FSIZE, &limit);
	scenario_many(words);
}

jmp_buf landing;

TRACED void jump()
{
	longjmp(landing, 1); // NOLINT(cert-err52-cpp): it is under test
}

SCENARIO(longjmp)
{
	for (volatile int i = 0; i < 100; i = i + 1)
		if (!setjmp(landing)) // NOLINT(cert-err52-cpp): likewise
			jump();
	nest();
}

void jump_from_handler(int /*number*/)
{
	jump();
}

TRACED void raise_and_land()
{
	if (!setjmp(landing)) // NOLINT(cert-err52-cpp): likewise
		raise(SIGUSR1);
	quick();
}

SCENARIO(longjmp_from_another_stack)
{
	const stack_t stack = { other_stack(atol(words[0]), 1 << 16), 0, 1 << 16 };
	struct sigaction action = {};

	action.sa_handler = jump_from_handler;
	action.sa_flags = SA_ONSTACK | SA_NODEFER;
	sigaltstack(&stack, nullptr);
	sigaction(SIGUSR1, &action, nullptr);
	raise_and_land();
}

ucontext_t contexts[2];

TRACED void yield(int from)
{
	swapcontext(&contexts[from], &contexts[!from]);
}

void yield_for_ever()
{
	for (;;)
		yield(1);
}

SCENARIO(coroutine)
{
	static char stack[1 << 16];

	getcontext(&contexts[1]);
	contexts[1].uc_stack.ss_sp = stack;
	contexts[1].uc_stack.ss_size = sizeof stack;
	makecontext(&contexts[1], yield_for_ever, 0);
	for (int i = 0; i < 100; i++)
		yield(0);
}

#ifdef OWN_MALLOC
TRACED void *malloc(size_t size) noexcept
{
	static char heap[1 << 22];
	static std::atomic<size_t> used;

	return heap + used.fetch_add((size + 15) / 16 * 16);
}

TRACED void *calloc(size_t count, size_t size) noexcept
{
	return malloc(count * size + 1);
}

TRACED void free(void * /*block*/) noexcept
{
}

void *allocate(void * /*unused*/)
{
	for (int i = 0; i < 3000; i++)
		free(malloc(8));
	return nullptr;
}

SCENARIO(allocate)
{
	pthread_join(spawn(allocate), nullptr);
}
#endif

constexpr int SIGNALS = 50;

volatile sig_atomic_t signals_handled;
bool exits_from_handler;

/* Ends the signals itself, since on a slow machine they may leave no time for anything else. */
void on_alarm(int /*number*/)
{
	in_handler();
	emit_custom();
	signals_handled = signals_handled + 1;
	if (exits_from_handler && signals_handled == 20)
		exit(0);
	if (signals_handled == SIGNALS)
		signal(SIGALRM, SIG_IGN);
}

SCENARIO(signals)
{
	itimerval timer = { { 0, 200 }, { 0, 200 } };
	long calls = 0;

	exits_from_handler = words[0];
	signal(SIGALRM, on_alarm);
	setitimer(ITIMER_REAL, &timer, nullptr);
	for (; signals_handled < SIGNALS; calls++)
		quick();
	SHOW(calls);
	SHOW(signals_handled);
}

FILE *joined;
int buffers;

void take_buffer(const char * /*mode*/, XRayBuffer buffer)
{
	buffers++;
	fwrite(buffer.Data, 1, buffer.Size, joined);
}

int count_buffers()
{
	buffers = 0;
	joined = fopen("joined", "w");
	if (!joined)
		abort();
	SHOW(__xray_log_process_buffers(take_buffer));
	fclose(joined);
	return buffers;
}

/* Words: the mode, its options, a scenario and its words. */
SCENARIO(start)
{
	SHOW(__xray_log_select_mode(words[0]));
	SHOW(__xray_log_init_mode(words[0], words[1]));
	SHOW(__xray_patch());
	run_scenario(words + 1);
}

SCENARIO(cycle)
{
	scenario_start(words);
	SHOW(__xray_log_finalize());
	SHOW(count_buffers());
	SHOW(__xray_log_flushLog());
}

SCENARIO(two_cycles)
{
	scenario_cycle(words);
	scenario_cycle(words);
}

SCENARIO(states)
{
	SHOW(__xray_log_select_mode(words[0]));
	SHOW(__xray_patch());
	for (int round = 0; round < 2; round++) {
		nest();
		SHOW(__xray_log_finalize());
		SHOW(__xray_log_flushLog());
		SHOW(__xray_log_init_mode(words[0], words[1]));
		SHOW(__xray_log_init_mode(words[0], "func_duration_threshold_us=1000000"));
		nest();
		SHOW(__xray_log_flushLog());
		SHOW(count_buffers());
		SHOW(__xray_log_finalize());
		SHOW(__xray_log_finalize());
		SHOW(__xray_log_init_mode(words[0], words[1]));
		SHOW(__xray_log_flushLog());
	}
}

SCENARIO(null_options)
{
	SHOW(__xray_log_select_mode(words[0]));
	SHOW(__xray_log_init(0, 0, nullptr, 0));
}

SCENARIO(init_unselected)
{
	SHOW(__xray_log_init_mode("xray-fdr", "func_duration_threshold_us=0"));
	nest();
	SHOW(__xray_log_finalize());
	SHOW(__xray_log_flushLog());
}

/* Words: the mode, its options, and how many cycles. */
SCENARIO(cycles_under_load)
{
	__xray_log_select_mode(words[0]);
	__xray_patch();
	spawn(call_for_ever);
	for (int i = 0; i < atoi(words[2]); i++) {
		SHOW(__xray_log_init_mode(words[0], words[1]));
		await_calls(1000);
		SHOW(__xray_log_finalize());
		SHOW(__xray_log_flushLog());
	}
}

int main(int /*argc*/, char **argv)
{
	return run_scenario(argv);
}
