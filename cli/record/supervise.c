#include "cli/record/supervise.h"

#include "cli/core/message.h"
#include "cli/record/terminal_signals.h"
#include "common/channel.h"
#include "common/plan.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

enum { REQUEST_TIMEOUT_MS = 200 };

static const int passed_on[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
				 SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH };

/* Global because the signal handler needs the child. */
static struct {
	volatile pid_t child;
	sigset_t mask_before;
} supervisor;

/* What a terminal sends has already reached the whole foreground group. */
static void pass_on(int signal, siginfo_t *info, void *context)
{
	const int saved_errno = errno;

	(void)context;
	if (signal != SIGCHLD && !terminal_sent(signal, info) && info->si_pid != supervisor.child)
		kill(supervisor.child, signal);
	errno = saved_errno;
}

pid_t supervise_fork(void)
{
	struct sigaction action = { .sa_sigaction = pass_on, .sa_flags = SA_SIGINFO };
	struct sigaction on_child;

	sigemptyset(&action.sa_mask);
	sigaddset(&action.sa_mask, SIGCHLD);
	for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
		sigaddset(&action.sa_mask, passed_on[i]);
	sigprocmask(SIG_BLOCK, &action.sa_mask, &supervisor.mask_before);
	/* Were it ignored, the child's status could be gone before we ask. */
	sigaction(SIGCHLD, &action, &on_child);
	supervisor.child = fork();
	if (supervisor.child < 0)
		fail("cannot start the program: %s", strerror(errno));
	if (!supervisor.child) {
		sigaction(SIGCHLD, &on_child, NULL);
		sigprocmask(SIG_SETMASK, &supervisor.mask_before, NULL);
		return 0;
	}
	for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
		sigaction(passed_on[i], &action, NULL);
	/* A closed standard error must not cost the program's exit status. */
	signal(SIGPIPE, SIG_IGN);
	return supervisor.child;
}

static void serve(const struct offer *offer)
{
	const int channel = luge_channel_accept(offer->listener);
	struct luge_message request;
	char text[LUGE_PLAN_REQUEST_SIZE];
	int fd = -1;

	if (channel < 0)
		return;
	if (!luge_channel_receive(channel, &request, text, sizeof text, &fd, REQUEST_TIMEOUT_MS) &&
	    request.number == offer->key) {
		if (request.type == LUGE_MESSAGE_BORROW)
			luge_channel_send(channel, LUGE_MESSAGE_DONE, 0, NULL, offer->file);
		else
			planner_answer(offer->planner, channel, &request, text, fd);
	}
	if (fd >= 0)
		close(fd);
	close(channel);
}

int supervise(pid_t child, const struct offer *offer)
{
	const int listener = offer->listener < FD_SETSIZE ? offer->listener : -1;
	int status = 0;

	sigdelset(&supervisor.mask_before, SIGCHLD);
	while (!waitpid(child, &status, WNOHANG)) {
		fd_set readable;

		FD_ZERO(&readable);
		if (listener >= 0)
			FD_SET(listener, &readable);
		if (pselect(listener < 0 ? 0 : listener + 1, &readable, NULL, NULL, NULL,
			    &supervisor.mask_before) > 0)
			serve(offer);
	}
	if (offer->listener >= 0)
		close(offer->listener);
	return status;
}
