#include "cli/record/remote.h"

#include "cli/attach/attach.h"
#include "cli/core/message.h"
#include "cli/record/live_planner.h"
#include "cli/record/path.h"
#include "cli/record/process_state.h"
#include "cli/record/summary.h"
#include "common/channel.h"
#include "common/clock.h"
#include "common/new_trace.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <unistd.h>

#define IS_STOPPED "it is stopped, by a signal or a debugger"

enum {
	ANSWER_TIMEOUT_MS = 30000,
	SILENCE_MS = 3000, /* before the command says that it waits */
	STOP_MS = 1000,    /* a shorter stop is sat out: some CPU limiters work by stopping */
	BIRTH_MS = 1000,   /* a forked child listens only after a moment */
	STEP_MS = 100,
};

pid_t remote_parse_pid(const char *word)
{
	char *end;
	const long pid = strtol(word, &end, 10);

	if (end == word || *end || pid <= 0 || pid > INT32_MAX)
		fail_usage("'%s' is not a process id", word);
	return (pid_t)pid;
}

/* Returns a channel or -errno. Anyone can take the socket's name, and must not be handed our file.
 */
static int connect_to(pid_t pid)
{
	const int channel = luge_channel_connect(LUGE_CHANNEL_CONTROL, (uint64_t)pid);
	struct luge_peer peer;

	if (channel < 0 || (!luge_channel_peer(channel, &peer) && peer.pid == pid))
		return channel;
	close(channel);
	return -EADDRINUSE;
}

static bool exists(pid_t pid)
{
	return !kill(pid, 0) || errno != ESRCH;
}

_Noreturn static void fail_to_connect(pid_t pid, int error)
{
	if (!exists(pid))
		fail("there is no process %d", (int)pid);
	if (error == -EAGAIN)
		fail("process %d is not answering", (int)pid);
	if (error == -EADDRINUSE)
		fail("another process has taken the place of process %d's control socket",
		     (int)pid);
	fail("process %d does not take requests: start it with LUGE_OPTIONS=control, linked with "
	     "the runtime, or by 'luge record --control'",
	     (int)pid);
}

/* Gives up early if `channel`, which may be -1, has something to read. */
static bool stays_stopped(pid_t pid, int channel)
{
	struct pollfd answer = { .fd = channel, .events = POLLIN };

	for (int waited = 0; waited < STOP_MS; waited += STEP_MS)
		if (!process_is_stopped(pid) || poll(&answer, 1, STEP_MS) > 0)
			return false;
	return true;
}

static bool may_yet_listen(pid_t pid, int error)
{
	return (error == -ECONNREFUSED || error == -ENOENT) && exists(pid);
}

/* This comes before the file is made, so that a request without hope displaces no trace. Returns
 * the channel if it had to attach, and -1 if the process listens. */
static int reach(pid_t pid, bool may_attach)
{
	const char *refusal = NULL;

	if (stays_stopped(pid, -1))
		fail("cannot trace process %d: " IS_STOPPED ": let it continue first", (int)pid);

	int channel = connect_to(pid);

	if (may_attach && channel < 0 && channel != -EAGAIN && exists(pid)) {
		int attached;

		refusal = process_attach(pid, &attached);
		if (!refusal)
			return attached;
	}
	for (int waited = 0; waited < BIRTH_MS && may_yet_listen(pid, channel); waited += STEP_MS) {
		poll(NULL, 0, STEP_MS);
		channel = connect_to(pid);
	}
	if (channel < 0 && refusal)
		fail("cannot attach to process %d: %s", (int)pid, refusal);
	if (channel < 0)
		fail_to_connect(pid, channel);
	close(channel);
	return -1;
}

/* Returns NULL once there is something to read, or why there is not. */
static const char *await_readable(pid_t pid, int channel, struct live_planner *live)
{
	for (int waited = 0; waited < ANSWER_TIMEOUT_MS; waited += STEP_MS) {
		struct pollfd waits[] = { { .fd = channel, .events = POLLIN },
					  { .fd = live->channel, .events = POLLIN } };

		poll(waits, 2, STEP_MS);
		if (waits[0].revents)
			return NULL;
		if (waits[1].revents) {
			live_planner_serve(live);
			waited = 0;
		}
		if (stays_stopped(pid, channel))
			return IS_STOPPED;
		if (waited == SILENCE_MS)
			remark("waiting for process %d, which is busy, stopped or frozen",
			       (int)pid);
	}
	return "it does not answer";
}

/* Returns NULL, or why the request failed. */
static const char *await_answer(pid_t pid, int channel, struct live_planner *live)
{
	static char text[1024];
	struct luge_message answer;
	int fd;
	const char *silence = await_readable(pid, channel, live);

	if (silence)
		return silence;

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
		   const char *output, struct luge_new_trace *trace, struct live_planner *live)
{
	char problem[LUGE_PROBLEM_SIZE];
	const int attached = reach(pid, type == LUGE_MESSAGE_RECORD);

	if (luge_new_trace(trace, output, pid, problem))
		fail("%s", problem);

	/* Only now: making the file can take long, and the process soon tires of a silent client.
	 */
	int channel = attached >= 0 ? attached : connect_to(pid);

	if (channel < 0) {
		luge_new_trace_undo(trace);
		fail_to_connect(pid, channel);
	}

	const bool has_offered = live_planner_offer(live, channel);

	/* If sending fails, the answer says why. */
	luge_channel_send(channel, type, number, text, trace->fd);

	const char *refusal = await_answer(pid, channel, live);

	/* A runtime of the first release refuses the offer. */
	if (refusal && has_offered && attached < 0 && !close(channel) &&
	    (channel = connect_to(pid)) >= 0) {
		luge_channel_send(channel, type, number, text, trace->fd);
		refusal = await_answer(pid, channel, live);
		if (!refusal)
			remark("process %d has an older runtime, which traces only sleds",
			       (int)pid);
	}
	if (refusal) {
		live_planner_close(live);
		luge_new_trace_undo(trace);
		fail("cannot trace process %d: %s", (int)pid, refusal);
	}
	close(trace->fd);
	path_remark_if_beside(trace);
	return channel;
}

/* The process keeps the time, and answers when it has unpatched. A signal that `mask` lets through
 * ends the wait too, and so does the deadline, for a process that is stopped. */
static void await_end(pid_t pid, int channel, uint64_t deadline_ns, const sigset_t *mask,
		      struct live_planner *live)
{
	const struct timespec step = { .tv_sec = 1 };
	fd_set readable;

	do {
		live_planner_serve(live);
		FD_ZERO(&readable);
		FD_SET(channel, &readable);
		if (live->channel >= 0)
			FD_SET(live->channel, &readable);
	} while (pselect(FD_SETSIZE, &readable, NULL, NULL, &step, mask) >= 0 &&
		 !FD_ISSET(channel, &readable) &&
		 (luge_monotonic_ns() < deadline_ns || !process_is_stopped(pid)));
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
	struct live_planner live;
	sigset_t before;

	if (!luge_options_format(options, false, text, sizeof text))
		fail("the options are too long");

	live_planner_open(&live, pid, options);
	sigemptyset(&action.sa_mask);
	for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
		sigaddset(&action.sa_mask, endings[i]);
		sigaction(endings[i], &action, NULL);
	}
	sigprocmask(SIG_BLOCK, &action.sa_mask, &before);

	const int channel = request(pid, LUGE_MESSAGE_RECORD, duration_ns, text,
				    luge_options_output(options), &trace, &live);
	const uint64_t start = luge_monotonic_ns();

	if (!duration_ns)
		remark("recording process %d; Ctrl-C ends it", (int)pid);
	await_end(pid, channel, duration_ns ? start + duration_ns : UINT64_MAX, &before, &live);
	shutdown(channel, SHUT_WR);

	const char *trouble = await_answer(pid, channel, &live);
	const uint64_t end = luge_monotonic_ns();

	live_planner_close(&live);
	if (trouble)
		remark("process %d did not finish the recording: %s", (int)pid, trouble);
	summary_print(path_from_here(trace.path), (struct run_time){ .wall_ns = end - start });
}

void remote_snapshot(pid_t pid, const char *output)
{
	struct luge_new_trace trace;

	close(request(pid, LUGE_MESSAGE_SNAPSHOT, 0, NULL, output, &trace, &LIVE_PLANNER_NONE));
	summary_print(path_from_here(trace.path), (struct run_time){ 0 });
}
