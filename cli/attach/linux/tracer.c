#include "cli/attach/linux/tracer.h"

#include "cli/core/memory.h"
#include "common/channel.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REASON_SIZE = 1024, TIME_LIMIT_S = 20 };

static int to_command;
static const char *volatile overdue_reason;

_Noreturn static void finish(enum luge_message_type outcome, const char *reason, int fd)
{
	luge_channel_send(to_command, outcome, 0, reason, fd);
	_exit(0);
}

void tracer_fail(const char *format, ...)
{
	char reason[REASON_SIZE];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof reason, format, arguments);
	va_end(arguments);
	finish(LUGE_MESSAGE_FAILED, reason, -1);
}

static void give_up(int signal)
{
	(void)signal;
	finish(LUGE_MESSAGE_FAILED, overdue_reason, -1);
}

void tracer_limit_time(const char *reason)
{
	alarm(reason ? TIME_LIMIT_S : 0);
	overdue_reason = reason;
}

/* SIGCHLD is among the blocked signals, so that tracee.c can wait for it. */
static void leave_command(void)
{
	const struct sigaction on_alarm = { .sa_handler = give_up };
	sigset_t blocked;

	sigfillset(&blocked);
	sigdelset(&blocked, SIGALRM);
	sigaction(SIGALRM, &on_alarm, NULL);
	sigprocmask(SIG_SETMASK, &blocked, NULL);
	signal(SIGCHLD, SIG_DFL);
	setsid();
}

const char *tracer_run(int (*job)(void *context), void *context, int *fd)
{
	static char reason[REASON_SIZE];
	struct luge_message answer;
	int ends[2];

	*fd = -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return format_text("luge cannot make a socket: %s", strerror(errno));

	const pid_t tracer = fork();
	const int fork_error = errno;

	if (!tracer) {
		close(ends[0]);
		to_command = ends[1];
		leave_command();
		finish(LUGE_MESSAGE_DONE, NULL, job(context));
	}
	close(ends[1]);

	const int error =
		luge_channel_receive(ends[0], &answer, reason, sizeof reason, fd, INT_MAX);

	close(ends[0]);
	if (tracer < 0)
		return format_text("luge cannot fork: %s", strerror(fork_error));
	while (waitpid(tracer, NULL, 0) < 0 && errno == EINTR)
		continue;
	if (error)
		return "the child of luge that was attaching to it has been killed";
	return answer.type == LUGE_MESSAGE_DONE ? NULL : reason;
}
