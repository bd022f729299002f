/* Traced signal handlers that interrupt traced code. */
#include "scenario.h"
#include "timer.h"

#include <dirent.h>
#include <luge.h>
#include <setjmp.h>
#include <stdatomic.h>

static atomic_long delivered;
static long calls_per_signal = 1;
static sigjmp_buf escape;

LEAF(work)
LEAF(in_handler)
LEAF(afterwards)

TRACED void handler(int signal)
{
	(void)signal;
	call(in_handler, calls_per_signal);
	delivered++;
}

UNTRACED static void expect_all(long work_calls)
{
	EXPECT(work, work_calls);
	EXPECT(handler, delivered);
	EXPECT(in_handler, delivered * calls_per_signal);
}

enum { LEAST_SIGNALS = 500, MOST_SIGNALS = 50000 };

UNTRACED static void storm_handler(int signal)
{
	handler(signal);
	if (delivered == MOST_SIGNALS)
		stop_timer();
}

UNTRACED static void work_in_a_storm(int flags)
{
	long calls = 0;

	start_timer(storm_handler, flags, 50);
	for (; calls < MANY || delivered < LEAST_SIGNALS; calls += 100)
		call(work, 100);
	stop_timer();
	expect_all(calls);
}

SCENARIO(storm)
{
	work_in_a_storm(0);
}

SCENARIO(storm_on_alternate_stack)
{
	static char room[1 << 16];

	CHECK(!sigaltstack(&(stack_t){ .ss_sp = room, .ss_size = sizeof room }, NULL));
	work_in_a_storm(SA_ONSTACK);
}

/* Asks for the next signal only as it ends, so that each interrupts the program somewhere else. */
UNTRACED static void long_handler(int signal)
{
	handler(signal);
	if (delivered < 20)
		signal_once(long_handler, 300);
}

SCENARIO(handlers_outlast_a_buffer)
{
	long calls = 0;

	calls_per_signal = MANY / 2;
	signal_once(long_handler, 300);
	for (; delivered < 20; calls += 100)
		call(work, 100);
	expect_all(calls);
}

static atomic_long worked;

UNTRACED static void *work_until_signalled(void *unused)
{
	for (; delivered < 2000; worked += 100)
		call(work, 100);
	return unused;
}

UNTRACED static void *work_briefly(void *unused)
{
	call(work, 1);
	worked++;
	return unused;
}

/* Two signals, so that one handler also interrupts the other. */
UNTRACED static void handle_user_signals(void)
{
	const struct sigaction action = { .sa_handler = handler };

	CHECK(!sigaction(SIGUSR1, &action, NULL) && !sigaction(SIGUSR2, &action, NULL));
}

SCENARIO(nested_in_threads)
{
	handle_user_signals();
	calls_per_signal = 20;

	const pthread_t threads[] = { spawn(work_until_signalled, NULL),
				      spawn(work_until_signalled, NULL) };

	while (delivered < 2000) {
		for (int both = 0; both < 4; both++)
			pthread_kill(threads[both / 2], both % 2 ? SIGUSR1 : SIGUSR2);
		usleep(20);
	}
	join(threads[0]);
	join(threads[1]);
	expect_all(worked);
}

SCENARIO(while_threads_start_and_end)
{
	handle_user_signals();
	for (int i = 0; i < 1000; i++) {
		const pthread_t thread = spawn(work_briefly, NULL);

		for (int shot = 0; shot < 20; shot++)
			pthread_kill(thread, shot % 2 ? SIGUSR1 : SIGUSR2);
		join(thread);
	}
	expect_all(worked);
}

TRACED void jumping_handler(int signal)
{
	(void)signal;
	delivered++;
	siglongjmp(escape, 1);
}

enum { JUMPS = 300 };

UNTRACED static void jump_on_timer(int signal)
{
	if (delivered + 1 == JUMPS)
		stop_timer();
	jumping_handler(signal);
}

SCENARIO(handlers_jump_out)
{
	if (!sigsetjmp(escape, 1))
		start_timer(jump_on_timer, 0, 200);
	while (delivered < JUMPS)
		call(work, 100);
	call(afterwards, MANY);
	EXPECT_OPEN(jumping_handler, delivered, 0);
	EXPECT(afterwards, MANY);
}

/* Waits for the thread to sleep, since a new one blocks every signal until it has started. */
UNTRACED static bool thread_blocks(const char *tid, int signal)
{
	char path[300];

	snprintf(path, sizeof path, "/proc/self/task/%s/status", tid);
	for (;; usleep(100)) {
		char status[8192] = "";
		FILE *file = fopen(path, "r");

		CHECK(file && fread(status, 1, sizeof status - 1, file) && !fclose(file));

		const char *mask = strstr(status, "SigBlk:");

		CHECK(mask);
		if (strstr(status, "State:\tS"))
			return strtoull(mask + strlen("SigBlk:"), NULL, 16) >> (signal - 1) & 1;
	}
}

UNTRACED static void check_other_threads_block(int signal)
{
	DIR *threads = opendir("/proc/self/task");

	CHECK(threads);
	for (const struct dirent *entry; (entry = readdir(threads));)
		if (*entry->d_name != '.' && atoi(entry->d_name) != gettid())
			CHECK(thread_blocks(entry->d_name, signal));
	closedir(threads);
}

SCENARIO(mask_is_kept)
{
	sigset_t wanted, found;

	sigemptyset(&wanted);
	sigaddset(&wanted, SIGUSR1);
	CHECK(!pthread_sigmask(SIG_SETMASK, &wanted, NULL));
	call(work, MANY);
	CHECK(!pthread_sigmask(SIG_SETMASK, NULL, &found));
	for (int signal = 1; signal < NSIG; signal++)
		CHECK(sigismember(&found, signal) == (signal == SIGUSR1));

	/* A thread of the runtime's that left it unblocked would take the signal, and die of it. */
	int taken;

	check_other_threads_block(SIGUSR1);
	CHECK(!kill(getpid(), SIGUSR1));
	CHECK(!sigwait(&wanted, &taken));
	EXPECT(work, MANY);
}

#ifdef __x86_64__
#include "x86_64/step.h"

static volatile long step, chosen_step;

UNTRACED static void handle_each_step(void)
{
	handler(SIGTRAP);
}

SCENARIO(at_every_instruction)
{
	long calls = 0;

	for (; delivered < 30000; calls++)
		step_through(work, handle_each_step);
	expect_all(calls);
}

UNTRACED static void handle_chosen_step(void)
{
	if (step++ == chosen_step)
		handler(SIGTRAP);
}

UNTRACED static void jump_at_chosen_step(void)
{
	if (step++ == chosen_step)
		jumping_handler(SIGTRAP);
}

enum { STEPS = 80 }; /* more than an entry and an exit take */

UNTRACED static void handle_from_chosen_step(void)
{
	if (step++ >= chosen_step)
		handler(SIGTRAP);
}

UNTRACED static void *step_through_first_event(void *unused)
{
	step = 0;
	step_through(work, handle_from_chosen_step);
	return unused;
}

/* A thread's first event leaves the trampoline for C, where handlers then keep cutting in. */
SCENARIO(at_every_instruction_of_the_slow_path)
{
	for (chosen_step = 0; chosen_step < STEPS; chosen_step++)
		join(spawn(step_through_first_event, NULL));
	expect_all(STEPS);
}

SCENARIO(long_handler_at_each_instruction)
{
	calls_per_signal = MANY / 2;
	call(work, 1);
	for (chosen_step = 0; chosen_step < STEPS; chosen_step++) {
		step = 0;
		step_through(work, handle_chosen_step);
	}
	expect_all(STEPS + 1);
}

static pid_t forked;

UNTRACED static void fork_at_chosen_step(void)
{
	if (step++ == chosen_step && !(forked = fork()))
		call(in_handler, 100);
}

/* The child returns to a trampoline that holds an address in its parent's block. */
SCENARIO(fork_at_each_instruction)
{
	long children = 0;

	call(afterwards, 1);
	for (chosen_step = 0; chosen_step < STEPS; chosen_step++) {
		step = 0;
		forked = -1;
		step_through(work, fork_at_chosen_step);
		if (!forked)
			_exit(0);
		children += forked > 0;
		CHECK(forked < 0 || !wait_for(forked));
	}
	EXPECT(in_handler, children * 100);
}

static char options[32];

UNTRACED static void restart_at_chosen_step(void)
{
	if (step++ != chosen_step)
		return;
	snprintf(options, sizeof options, "output=after%ld", chosen_step);
	CHECK(!luge_stop() && !luge_start(options));
	call(in_handler, 100);
}

/* The handler's refill opens the fast path under a trampoline that has already moved the cursor.
 * With options that leave no room, that cursor points nowhere. */
UNTRACED static void *step_into_restart(void *unused)
{
	call(work, *arguments[0] ? MANY / 20 : 1);
	step_through(work, restart_at_chosen_step);
	return unused;
}

SCENARIO(restart_at_each_instruction)
{
	for (chosen_step = 0; chosen_step < STEPS / 2; chosen_step++) {
		step = 0;
		CHECK(!luge_start(arguments[0]));
		join(spawn(step_into_restart, NULL));
		CHECK(!luge_stop());
	}
}

SCENARIO(jump_at_each_instruction)
{
	call(work, 1);
	for (chosen_step = 0; chosen_step < STEPS; chosen_step++) {
		step = 0;
		if (!sigsetjmp(escape, 1))
			step_through(work, jump_at_chosen_step);
		call(afterwards, MANY / 10);
	}
	EXPECT_OPEN(jumping_handler, delivered, 0);
	EXPECT(afterwards, STEPS * MANY / 10);
}
#endif
