/* SIGBUS: from the trace, which is luge.trace unless an argument names it, and the program's own.
 */
#include "scenario.h"

#include <fcntl.h>
#include <poll.h>
#include <setjmp.h>
#include <spawn.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

LEAF(before)
LEAF(after)
LEAF(served)

HELPER void cut(off_t size)
{
	call(before, MANY);
	CHECK(!truncate("luge.trace", size));
	errno = EDOM;
	call(after, MANY);
	CHECK(errno == EDOM);
}

SCENARIO(emptied)
{
	cut(0);
}

SCENARIO(shortened)
{
	cut(atol(arguments[0]));
}

static atomic_int started;
static atomic_bool is_done;

UNTRACED static void *call_throughout(void *unused)
{
	call(before, 1);
	started++;
	while (!is_done)
		call(before, 100);
	return unused;
}

SCENARIO(busy_threads)
{
	pthread_t threads[4];

	for (int i = 0; i < 4; i++)
		threads[i] = spawn(call_throughout, NULL);
	while (started < 4)
		continue;
	cut(0);
	is_done = true;
	for (int i = 0; i < 4; i++)
		join(threads[i]);
	started = 0;
	in_threads(call_throughout, 2);

	const pid_t child = fork();

	call(after, 100);
	if (!child)
		_exit(0);
	CHECK(!wait_for(child));
}

/* Three processes, until standard input ends. */
SCENARIO(serve)
{
	struct pollfd input = { .fd = 0, .events = POLLIN };
	const pid_t first = fork();
	const pid_t second = first ? fork() : 0;

	call(before, 100);
	dprintf(1, "waiting %d\n", getpid());
	while (poll(&input, 1, 1) <= 0)
		call(served, 1);
	call(after, 100);
	if (second)
		CHECK(!wait_for(first) && !wait_for(second));
}

/* The program fills the disk, and the trace's pages need new room: on btrfs once they have been
 * written back, and on tmpfs once they have been punched out. */
SCENARIO(full_disk)
{
	static const char bytes[4096] = { 1 };
	const int trace = open(arguments[0], O_RDWR);
	const int own = open(arguments[1], O_WRONLY | O_CREAT, 0600);
	const off_t kept = arguments[2] ? atol(arguments[2]) : 0;

	call(before, MANY);
	CHECK(!kept ||
	      !fallocate(trace, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, kept, 1 << 30));
	for (int round = 0; round < 4; round++) {
		while (write(own, bytes, sizeof bytes) > 0)
			continue;
		syncfs(own);
	}
	call(after, 3L * MANY);
	CHECK(!unlink(arguments[1]) && !close(own));
	syncfs(trace);
	await_test();
	call(served, 100);
}

SCENARIO(blocked_in_thread)
{
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, NULL);
	call(before, MANY);
}

SCENARIO(ignored)
{
	signal(SIGBUS, SIG_IGN);
	call(before, 1);
}

/* The rest print what they see, which must be the same traced as untraced. */

static sigjmp_buf recovery;
static volatile char *volatile missing;

HELPER void fault(void)
{
	missing = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, memfd_create("empty", 0), 0);
	call(before, 1);
	*missing = 1;
}

UNTRACED static void on_signal(int signal)
{
	sigset_t mask;
	stack_t stack;

	sigprocmask(SIG_BLOCK, NULL, &mask);
	sigaltstack(NULL, &stack);
	printf("signal %d masks %d %d stack %d\n", signal, sigismember(&mask, SIGBUS),
	       sigismember(&mask, SIGUSR1), stack.ss_flags);
	fflush(stdout);
}

UNTRACED static void on_fault(int signal, siginfo_t *info, void *context)
{
	on_signal(signal);
	printf("code %d, there %d, context %d\n", info->si_code, info->si_addr == missing,
	       !!context);
	siglongjmp(recovery, 1);
}

HELPER const char *name_of(void (*handler)(int))
{
	if (handler == SIG_DFL || handler == SIG_IGN)
		return handler ? "ignore" : "default";
	if (handler == on_signal || handler == SIG_HOLD)
		return handler == SIG_HOLD ? "hold" : "on_signal";
	return (uintptr_t)handler == (uintptr_t)on_fault ? "on_fault" : "another";
}

HELPER void show(const char *previous)
{
	struct sigaction action;
	uintptr_t raw[4];
	sigset_t mask;

	errno = EDOM;
	CHECK(!sigaction(SIGBUS, NULL, &action) && errno == EDOM);
	CHECK(!syscall(SYS_rt_sigaction, SIGBUS, NULL, raw, 8));
	sigprocmask(SIG_BLOCK, NULL, &mask);
	printf("%s, then %s %s %x masks %d, blocked %d\n", previous, name_of(action.sa_handler),
	       name_of((void (*)(int))raw[0]), action.sa_flags,
	       sigismember(&action.sa_mask, SIGUSR1), sigismember(&mask, SIGBUS));
	fflush(stdout);
}

HELPER void catch_faults(int flags)
{
	static char stack[1 << 16];
	struct sigaction action = { .sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | flags };

	sigaddset(&action.sa_mask, SIGUSR1);
	CHECK(!sigaltstack(&(stack_t){ .ss_sp = stack, .ss_size = sizeof stack }, NULL));
	CHECK(!sigaction(SIGBUS, &action, NULL));
	show("set");
	if (!sigsetjmp(recovery, 1))
		fault();
	show("recovered");
}

SCENARIO(show)
{
	show("start");
}

SCENARIO(own_fault)
{
	show("start");
	fault();
}

SCENARIO(sent)
{
	show("start");
	kill(getpid(), SIGBUS);
}

SCENARIO(caught)
{
	catch_faults(0);
	catch_faults(SA_ONSTACK | SA_NODEFER);
}

SCENARIO(caught_once)
{
	catch_faults(SA_RESETHAND);
	fault();
}

SCENARIO(other_setters)
{
	show(name_of(signal(SIGBUS, on_signal)));
	raise(SIGBUS);
	CHECK(!siginterrupt(SIGBUS, 1));
	show(name_of(sysv_signal(SIGBUS, on_signal)));
	raise(SIGBUS);
	show(name_of(sigset(SIGBUS, SIG_HOLD)));
	show(name_of(sigset(SIGBUS, on_signal)));
	CHECK(!sigignore(SIGBUS));
	raise(SIGBUS);
	show(name_of(ssignal(SIGBUS, SIG_DFL)));
	CHECK(signal(SIGBUS, SIG_ERR) == SIG_ERR && errno == EINVAL);
}

SCENARIO(ignored_across_exec)
{
	signal(SIGBUS, SIG_IGN);
	become("sent", NULL);
}

/* As Python's subprocess does. */
SCENARIO(reset_in_vfork_child)
{
	signal(SIGBUS, on_signal);

	const pid_t child = vfork();

	if (!child)
		_exit(signal(SIGBUS, SIG_DFL) != on_signal || signal(SIGBUS, SIG_DFL) != SIG_DFL);
	CHECK(!wait_for(child));
	show("parent");
	raise(SIGBUS);
}

SCENARIO(caught_and_emptied)
{
	catch_faults(SA_ONSTACK);
	if (getenv("LUGE_OPTIONS"))
		cut(0);
	catch_faults(0);
}
