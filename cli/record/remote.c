#include "cli/record/remote.h"

#include "cli/core/message.h"
#include "cli/record/path.h"
#include "cli/record/summary.h"
#include "common/channel.h"
#include "common/clock.h"
#include "common/new_trace.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

enum { ANSWER_TIMEOUT_MS = 30000 };

pid_t remote_parse_pid(const char *word)
{
	char *end;
	const long pid = strtol(word, &end, 10);

	if (end == word || *end || pid <= 0 || pid > INT32_MAX)
		fail_usage("'%s' is not a process id", word);
	return (pid_t)pid;
}

static int connect_to(pid_t pid)
{
	const int channel = luge_channel_connect(LUGE_CHANNEL_CONTROL, (uint64_t)pid);
	struct luge_peer peer;

	if (channel < 0 && kill(pid, 0) && errno == ESRCH)
		fail("there is no process %d", (int)pid);
	if (channel == -EAGAIN)
		fail("process %d is not answering", (int)pid);
	if (channel < 0)
		fail("process %d does not take requests: start it with LUGE_OPTIONS=control, "
		     "linked "
		     "with the runtime, or by 'luge record --control'",
		     (int)pid);
	/* Anyone can take the socket's name, and must not be handed our file. */
	if (luge_channel_peer(channel, &peer) || peer.pid != pid)
		fail("another process has taken the place of process %d's control socket",
		     (int)pid);
	return channel;
}

/* Returns NULL, or why the request failed. */
static const char *await_answer(int channel)
{
	static char text[1024];
	struct luge_message answer;
	int fd;
	const int error =
		luge_channel_receive(channel, &answer, text, sizeof text, &fd, ANSWER_TIMEOUT_MS);

	if (error)
		return error == -ETIMEDOUT ? "it does not answer" : "it hung up";
	if (fd >= 0)
		close(fd);
	return answer.type == LUGE_MESSAGE_DONE ? NULL : text;
}

/* The command makes the file and passes its descriptor, so the file has the caller's owner and path
 * whatever the process's user and mounts are. Returns the channel. */
static int request(pid_t pid, enum luge_message_type type, uint64_t number, const char *text,
		   const char *output, struct luge_new_trace *trace)
{
	const int channel = connect_to(pid);
	char problem[LUGE_PROBLEM_SIZE];

	if (luge_new_trace(trace, output, pid, problem))
		fail("%s", problem);
	/* If sending fails, the answer says why. */
	luge_channel_send(channel, type, number, text, trace->fd);
	close(trace->fd);

	const char *refusal = await_answer(channel);

	if (refusal) {
		luge_new_trace_undo(trace);
		fail("cannot trace process %d: %s", (int)pid, refusal);
	}
	return channel;
}

static void do_nothing(int signal)
{
	(void)signal;
}

void remote_record(pid_t pid, const struct luge_options *options, uint64_t duration_ns)
{
	static const int endings[] = { SIGINT, SIGTERM, SIGHUP };
	static char text[LUGE_OPTIONS_TEXT];
	struct sigaction action = { .sa_handler = do_nothing };
	struct luge_new_trace trace;
	sigset_t before;
	fd_set readable;

	if (!luge_options_format(options, false, text, sizeof text))
		fail("the options are too long");

	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
		sigaddset(&action.sa_mask, endings[i]);
		sigaction(endings[i], &action, NULL);
	}
	sigprocmask(SIG_BLOCK, &action.sa_mask, &before);

	const int channel = request(pid, LUGE_MESSAGE_RECORD, duration_ns, text,
				    luge_options_output(options), &trace);
	const uint64_t start = luge_monotonic_ns();

	if (!duration_ns)
		remark("recording process %d; Ctrl-C ends it", (int)pid);
	FD_ZERO(&readable);
	FD_SET(channel, &readable);
	/* The process keeps the time, and answers when it has unpatched. */
	pselect(channel + 1, &readable, NULL, NULL, NULL, &before);
	shutdown(channel, SHUT_WR);

	const char *trouble = await_answer(channel);

	if (trouble)
		remark("process %d did not finish the recording: %s", (int)pid, trouble);
	summary_print(path_from_here(trace.path), luge_monotonic_ns() - start);
}

void remote_snapshot(pid_t pid, const char *output)
{
	struct luge_new_trace trace;

	close(request(pid, LUGE_MESSAGE_SNAPSHOT, 0, NULL, output, &trace));
	summary_print(path_from_here(trace.path), 0);
}
