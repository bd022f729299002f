#include "runtime/modes/control.h"

#include "common/channel.h"
#include "common/new_trace.h"
#include "runtime/demangle/demangle.h"
#include "runtime/engine.h"
#include "runtime/error.h"
#include "runtime/modes/budget.h"
#include "runtime/modes/snapshot.h"
#include "runtime/record/session.h"

#include <errno.h>
#include <luge.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MS = 1000000, LONGEST_WAIT_MS = 500, REQUEST_TIMEOUT_MS = 500 };

static struct luge_recording *const own = &luge_recordings[LUGE_SLOT_OWN];
static struct luge_recording *const live = &luge_recordings[LUGE_SLOT_LIVE];

static _Atomic bool is_kept_on;
static struct luge_descriptor listener;

/* The command that the live recording is for. Whatever it does next ends the recording, and so does
 * the deadline, should it hang. */
static struct luge_descriptor client;
static uint64_t deadline_ns;

void luge_control_keep_on(void)
{
	is_kept_on = true;
}

void luge_control_end_live(void)
{
	struct luge_engine_hold hold;

	if (!live->is_open || luge_engine_enter(&hold))
		return;
	luge_session_stop(live);
	luge_engine_leave(&hold);
	luge_service_update(&luge_budget_service);
}

static void answer(int channel, int error)
{
	luge_channel_send(channel, error ? LUGE_MESSAGE_FAILED : LUGE_MESSAGE_DONE, 0,
			  error ? luge_error() : NULL, -1);
}

/* Each of these takes over `fd`. */

static int refuse(int fd, int error)
{
	if (fd >= 0)
		close(fd);
	return error;
}

static int start_live(int fd, const char *options)
{
	char problem[LUGE_PROBLEM_SIZE];

	if (live->is_open)
		return refuse(fd, luge_fail(-EBUSY, "another 'luge record -p' is recording it"));
	luge_options_init(&live->options);
	if (!luge_options_parse(&live->options, options, problem))
		return refuse(fd, luge_fail(-EINVAL, "%s", problem));
	live->options.run_id = live->options.run_key = 0;

	const int error = luge_session_start(live, fd);

	if (!error && own->is_open && !own->options.ring)
		luge_recording_note(
			own, LUGE_NOTE_WARNING,
			"this recording waited while 'luge record -p' ran: the calls of "
			"that time are in the other trace");
	return error;
}

static int save_snapshot(int fd)
{
	const int error = luge_snapshot_check();

	return error ? refuse(fd, error) : luge_snapshot_write(fd, 0);
}

static int carry_out(const struct luge_message *request, const char *text, int fd)
{
	struct luge_engine_hold hold;

	if (fd < 0 ||
	    (request->type != LUGE_MESSAGE_RECORD && request->type != LUGE_MESSAGE_SNAPSHOT))
		return refuse(fd, luge_fail(-EINVAL, "its runtime does not know this request"));
	luge_demangle_find_cxx();

	int error = luge_engine_enter(&hold);

	if (error)
		return refuse(fd, error);
	error = request->type == LUGE_MESSAGE_RECORD ? start_live(fd, text) : save_snapshot(fd);
	luge_engine_leave(&hold);
	return error;
}

static bool is_allowed(int channel)
{
	struct luge_peer peer;

	return !luge_channel_peer(channel, &peer) && (peer.uid == 0 || peer.uid == geteuid());
}

static void serve_request(int channel)
{
	static char text[LUGE_OPTIONS_TEXT];
	struct luge_message request = { 0 };
	int error = -EPERM;
	int fd;

	if (!is_allowed(channel))
		luge_fail(error, "it serves only its own user and root");
	else if ((error = luge_channel_receive(channel, &request, text, sizeof text, &fd,
					       REQUEST_TIMEOUT_MS)))
		luge_fail(error, "the request did not arrive whole");
	else
		error = carry_out(&request, text, fd);
	answer(channel, error);
	if (error || request.type != LUGE_MESSAGE_RECORD) {
		close(channel);
		return;
	}
	luge_descriptor_watch(&client, channel);
	if (!request.number ||
	    __builtin_add_overflow(luge_monotonic_ns(), request.number, &deadline_ns))
		deadline_ns = UINT64_MAX;
	luge_service_update(&luge_budget_service);
}

static void dismiss_client(void)
{
	luge_control_end_live();
	answer(luge_descriptor_get(&client), 0);
	luge_descriptor_close(&client);
}

static int start_listening(void)
{
	const int fd = luge_channel_listen(LUGE_CHANNEL_CONTROL, (uint64_t)getpid());

	if (fd >= 0)
		luge_descriptor_watch(&listener, luge_descriptor_raise(fd));
	return fd < 0 ? fd : 0;
}

static int wait_ms(void)
{
	const uint64_t now = luge_monotonic_ns();
	const uint64_t left = deadline_ns > now ? (deadline_ns - now) / MS + 1 : 0;

	return live->is_open && left < LONGEST_WAIT_MS ? (int)left : LONGEST_WAIT_MS;
}

static void step(void)
{
	struct pollfd waits[] = { { .fd = luge_descriptor_get(&listener), .events = POLLIN },
				  { .fd = luge_descriptor_get(&client), .events = POLLIN } };

	poll(waits, 2, wait_ms());
	if (live->is_open && (waits[1].fd < 0 || waits[1].revents || !wait_ms()))
		dismiss_client();
	/* A daemon closes every descriptor, and then counts on getting the lowest numbers. A new
	 * socket takes one of those for a moment, so it waits until the daemon has settled. */
	if (waits[0].fd < 0 && !luge_control_service.must_end)
		start_listening();
	if (!waits[0].revents || luge_control_service.must_end)
		return;

	const int channel = luge_channel_accept(luge_descriptor_get(&listener));

	if (channel >= 0)
		serve_request(luge_descriptor_raise(channel));
	else if (channel != -EAGAIN)
		luge_service_sleep(&luge_control_service, 10ULL * MS);
}

static bool is_wanted(void)
{
	return is_kept_on || (own->is_open && own->options.control);
}

static void wake(void)
{
	shutdown(luge_descriptor_get(&listener), SHUT_RDWR);
}

static void close_sockets(void)
{
	luge_descriptor_close(&client);
	luge_descriptor_close(&listener);
}

struct luge_service luge_control_service = { .name = "luge control",
					     .is_wanted = is_wanted,
					     .open = start_listening,
					     .step = step,
					     .wake = wake,
					     .close = close_sockets,
					     LUGE_SERVICE_LOCKS };
