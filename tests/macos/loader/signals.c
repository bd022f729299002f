#include "shim.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DARWIN_SIGNALS = 32, DARWIN_SA_SIGINFO = 0x40 };

/* Right only for a caller that does not save its signal mask: the rest fits Darwin's buffer. */
EXPORT(sigsetjmp, __sigsetjmp);
EXPORT(siglongjmp, siglongjmp);

struct darwin_info {
	int signal, error, code, pid;
	char rest[88];
};

struct darwin_action {
	void (*handler)(int signal, struct darwin_info *info, void *context);
	uint32_t mask;
	int flags;
};

/* By Darwin's number. */
static const int native_signals[DARWIN_SIGNALS] = {
	0,       SIGHUP,  SIGINT,    SIGQUIT, SIGILL,   SIGTRAP, SIGABRT, SIGSTKFLT,
	SIGFPE,  SIGKILL, SIGBUS,    SIGSEGV, SIGSYS,   SIGPIPE, SIGALRM, SIGTERM,
	SIGURG,  SIGSTOP, SIGTSTP,   SIGCONT, SIGCHLD,  SIGTTIN, SIGTTOU, SIGIO,
	SIGXCPU, SIGXFSZ, SIGVTALRM, SIGPROF, SIGWINCH, SIGPWR,  SIGUSR1, SIGUSR2,
};

static struct darwin_action actions[DARWIN_SIGNALS];

static int signal_to_darwin(int native)
{
	int signal = DARWIN_SIGNALS - 1;

	while (signal && native_signals[signal] != native)
		signal--;
	return signal;
}

static sigset_t set_from_darwin(uint32_t mask)
{
	sigset_t set;

	sigemptyset(&set);
	for (int signal = 1; signal < DARWIN_SIGNALS; signal++)
		if (mask >> (signal - 1) & 1)
			sigaddset(&set, native_signals[signal]);
	return set;
}

static uint32_t set_to_darwin(const sigset_t *set)
{
	uint32_t mask = 0;

	for (int signal = 1; signal < DARWIN_SIGNALS; signal++)
		mask |= (uint32_t)sigismember(set, native_signals[signal]) << (signal - 1);
	return mask;
}

static void deliver(int native, siginfo_t *info, void *context)
{
	struct darwin_info darwin = { .signal = signal_to_darwin(native), .pid = info->si_pid };
	const int saved_errno = errno;

	(void)context;
	/* xnu names the writer of the pty as the sender, for which the parent stands in. */
	if (info->si_code == SI_KERNEL)
		darwin.pid = getppid();
	actions[darwin.signal].handler(darwin.signal, &darwin, NULL);
	errno = saved_errno;
}

/* The loader keeps SIGSEGV for itself. */
SHIM(long, sigaction, int signal, const struct darwin_action *darwin, struct darwin_action *before)
{
	static const struct pair known[] = { { 0x1, SA_ONSTACK },
					     { 0x2, SA_RESTART },
					     { DARWIN_SA_SIGINFO, SA_SIGINFO } };

	if (before)
		*before = actions[signal];
	if (!darwin || native_signals[signal] == SIGSEGV)
		return 0;

	struct sigaction action = {
		.sa_sigaction = deliver,
		.sa_mask = set_from_darwin(darwin->mask),
		.sa_flags = SA_SIGINFO | flags_from_darwin(known, COUNT(known), darwin->flags),
	};

	if ((uintptr_t)darwin->handler <= (uintptr_t)SIG_IGN)
		action.sa_handler = darwin->handler ? SIG_IGN : SIG_DFL;
	actions[signal] = *darwin;
	return checked(sigaction(native_signals[signal], &action, NULL));
}

SHIM(void *, signal, int signal, void (*handler)(int, struct darwin_info *, void *))
{
	struct darwin_action before;

	shim_sigaction(signal, &(struct darwin_action){ .handler = handler, .flags = 0x2 },
		       &before);
	return (void *)before.handler;
}

/* Says that the thread has one, so that Rust makes none. */
SHIM(int, sigaltstack, const void *stack, uint64_t before[3])
{
	if (stack)
		die("sigaltstack is not shimmed");
	before[0] = before[1] = before[2] = 0;
	return 0;
}

/* Darwin counts the three ways from 1. */
SHIM(int, pthread_sigmask, int way, const uint32_t *mask, uint32_t *before)
{
	const sigset_t set = set_from_darwin(mask ? *mask : 0);
	sigset_t old;
	const int error = pthread_sigmask(way - 1, mask ? &set : NULL, &old);

	if (before)
		*before = set_to_darwin(&old);
	return error;
}

EXPORT(sigprocmask, shim_pthread_sigmask);

SHIM(int, sigpending, uint32_t *mask)
{
	sigset_t set;

	sigpending(&set);
	*mask = set_to_darwin(&set);
	return 0;
}

SHIM(long, pselect, int count, fd_set *reading, fd_set *writing, fd_set *failing,
     const struct timespec *limit, const uint32_t *mask)
{
	const sigset_t set = set_from_darwin(mask ? *mask : 0);

	return checked(pselect(count, reading, writing, failing, limit, mask ? &set : NULL));
}

SHIM(long, kill, pid_t pid, int signal)
{
	return checked(kill(pid, native_signals[signal]));
}

SHIM(int, pthread_kill, pthread_t thread, int signal)
{
	return pthread_kill(thread, native_signals[signal]);
}

SHIM(long, waitpid, pid_t pid, int *status, int options)
{
	const long result = checked(waitpid(pid, status, options));

	if (result > 0 && status && WIFSIGNALED(*status))
		*status = signal_to_darwin(WTERMSIG(*status));
	return result;
}
