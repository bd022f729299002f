#include "runtime/features/control/control.h"

#include "common/channel.h"
#include "common/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/base/service.h"
#include "runtime/features/detours/detours.h"
#include "runtime/features/snapshot/snapshot.h"
#include "runtime/record/session.h"

#include <errno.h>
#include <luge.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MS = 1000000, LONGEST_WAIT_MS = 500, REQUEST_TIMEOUT_MS = 500, CHILD_DELAY_MS = 100 };

/* A socket and a thread cost a forked child as much as the fork did, and many a child ends or execs
 * at once. So it listens only after a moment. If it has the budget's thread, that one starts ours
 * then. */
enum start { AT_ONCE, JUST_FORKED, AT_FIRST_CHORES, AFTER_A_SLEEP };

/* Whoever moves it on from NO_GUEST may set the descriptor. From GUEST_WAITS on, that is the
 * thread's. */
enum guest_state { NO_GUEST, GUEST_ARRIVES, GUEST_WAITS };

static struct {
	_Atomic bool is_kept_on;
	_Atomic enum start start;
	struct luge_descriptor listener;
	/* The command that the live recording is for. Whatever it does next ends the recording, and
	 * so does the deadline, should it hang. */
	struct luge_descriptor client;
	uint64_t deadline_ns;
	/* A guest is a command that has attached with ptrace, and so was given a channel. One at a
	 * time waits here for its request, and may then become the client. */
	_Atomic enum guest_state guest_state;
	struct luge_descriptor guest;
	_Atomic bool has_guest_client;
	char request_text[LUGE_OPTIONS_TEXT];
} control;

static struct luge_service service;

void luge_control_keep_on(void)
{
	control.is_kept_on = true;
}

static bool is_live(void)
{
	return luge_live_recording()->is_open;
}

/* Ends the live recording, if there is one. */
static void end_live(void)
{
	struct luge_lock_hold hold;

	if (!is_live())
		return;
	luge_lock(&hold);
	luge_session_stop(luge_live_recording());
	luge_detours_set_live_planner(-1);
	luge_unlock(&hold);
	luge_features_update_threads(&luge_control_feature);
}

static void answer(int channel, int error)
{
	luge_channel_send(channel, error ? LUGE_MESSAGE_FAILED : LUGE_MESSAGE_DONE, 0,
			  error ? luge_error() : NULL, -1);
}

/* Each of these takes over `fd`. One that takes over `*planner` sets that to -1. */

static int refuse(int fd, int error)
{
	if (fd >= 0)
		close(fd);
	return error;
}

static int start_live(int fd, const char *options, int *planner)
{
	struct luge_recording *own = luge_own_recording();
	struct luge_recording *live = luge_live_recording();
	char problem[LUGE_PROBLEM_SIZE];

	if (live->is_open)
		return refuse(fd, luge_fail(-EBUSY, "another 'luge record -p' is recording it"));
	luge_options_init(&live->options);
	if (!luge_options_parse(&live->options, options, problem))
		return refuse(fd, luge_fail(-EINVAL, "%s", problem));
	live->options.run_id = live->options.run_key = 0;
	luge_detours_set_live_planner(*planner);
	*planner = -1;

	const int error = luge_session_start(live, fd);

	if (error)
		luge_detours_set_live_planner(-1);
	if (!error && own->is_open && !own->options.ring)
		luge_recording_note(
			own, LUGE_NOTE_WARNING,
			"this recording waited while 'luge record -p' ran: the calls of "
			"that time are in the other trace");
	return error;
}

static int save_snapshot(int fd)
{
	struct luge_guard guard;

	luge_snapshots_exclude(&guard);

	int error = luge_snapshot_check();

	error = error ? refuse(fd, error) : luge_snapshot_write(fd, 0);
	luge_snapshots_allow(&guard);
	return error;
}

static int carry_out(const struct luge_message *request, const char *text, int fd, int *planner)
{
	struct luge_lock_hold hold;

	if (fd < 0 ||
	    (request->type != LUGE_MESSAGE_RECORD && request->type != LUGE_MESSAGE_SNAPSHOT))
		return refuse(fd, luge_fail(-EINVAL, "its runtime does not know this request"));
	if (request->type == LUGE_MESSAGE_SNAPSHOT)
		return save_snapshot(fd);
	luge_lock(&hold);

	const int error = start_live(fd, text, planner);

	luge_unlock(&hold);
	return error;
}

static bool is_allowed(int channel)
{
	struct luge_peer peer;

	return !luge_channel_peer(channel, &peer) && luge_peer_is_trusted(&peer);
}

/* `*planner` is the channel that came ahead of it, or stays -1. */
static int receive_request(int channel, struct luge_message *request, int *fd, int *planner)
{
	char *text = control.request_text;
	const int error = luge_channel_receive(channel, request, text, LUGE_OPTIONS_TEXT, fd,
					       REQUEST_TIMEOUT_MS);

	if (error || request->type != LUGE_MESSAGE_PLANNER)
		return error;
	*planner = *fd;
	return luge_channel_receive(channel, request, text, LUGE_OPTIONS_TEXT, fd,
				    REQUEST_TIMEOUT_MS);
}

/* A guest has shown its rights by attaching. */
static void serve_request(int channel, bool is_guest)
{
	struct luge_message request = { 0 };
	int error = -EPERM;
	int planner = -1;
	int fd;

	if (!is_guest && !is_allowed(channel))
		luge_fail(error, "it serves only its own user and root");
	else if ((error = receive_request(channel, &request, &fd, &planner)))
		luge_fail(error, "the request did not arrive whole");
	else
		error = carry_out(&request, control.request_text, fd, &planner);
	if (planner >= 0)
		close(planner);
	answer(channel, error);
	if (error || request.type != LUGE_MESSAGE_RECORD) {
		close(channel);
		return;
	}
	luge_descriptor_watch(&control.client, channel);
	control.has_guest_client = is_guest;
	if (!request.number ||
	    __builtin_add_overflow(luge_monotonic_ns(), request.number, &control.deadline_ns))
		control.deadline_ns = UINT64_MAX;
	luge_features_update_threads(&luge_control_feature);
}

static void dismiss_client(void)
{
	end_live();
	answer(luge_descriptor_get(&control.client), 0);
	luge_descriptor_close(&control.client);
}

static void serve_guest(void)
{
	const int channel = luge_descriptor_get(&control.guest);

	control.guest.device = control.guest.inode = 0;
	if (channel >= 0)
		serve_request(channel, true);
	control.guest_state = NO_GUEST;
}

static bool listens(void)
{
	const struct luge_recording *own = luge_own_recording();

	return control.is_kept_on || (own->is_open && own->options.control);
}

static int start_listening(void)
{
	if (!listens())
		return 0;

	const int fd = luge_channel_listen(LUGE_CHANNEL_CONTROL, (uint64_t)getpid());

	if (fd >= 0)
		luge_descriptor_watch(&control.listener, luge_descriptor_raise(fd));
	return fd < 0 ? fd : 0;
}

static int open_socket(void)
{
	return control.start == AFTER_A_SLEEP ? 0 : start_listening();
}

static int wait_ms(void)
{
	const uint64_t now = luge_monotonic_ns();
	const uint64_t left = control.deadline_ns > now ? (control.deadline_ns - now) / MS + 1 : 0;

	return is_live() && left < LONGEST_WAIT_MS ? (int)left : LONGEST_WAIT_MS;
}

static void wait_and_serve(void)
{
	const bool has_guest = control.guest_state == GUEST_WAITS;
	struct pollfd waits[] = {
		{ .fd = luge_descriptor_get(&control.listener), .events = POLLIN },
		{ .fd = luge_descriptor_get(&control.client), .events = POLLIN },
		{ .fd = has_guest ? luge_descriptor_get(&control.guest) : -1, .events = POLLIN },
	};

	poll(waits, 3, wait_ms());
	LUGE_TELL_FEATURES(chores);
	if (is_live() && (waits[1].fd < 0 || waits[1].revents || !wait_ms()))
		dismiss_client();
	if (has_guest && (waits[2].fd < 0 || waits[2].revents))
		serve_guest();
	/* A daemon closes every descriptor, and then counts on getting the lowest numbers. A new
	 * socket takes one of those for a moment, so it waits until the daemon has settled. */
	if (waits[0].fd < 0 && !service.must_end)
		start_listening();
	if (!waits[0].revents || service.must_end)
		return;

	const int channel = luge_channel_accept(luge_descriptor_get(&control.listener));

	if (channel >= 0)
		serve_request(luge_descriptor_raise(channel), false);
	else if (channel != -EAGAIN)
		luge_service_sleep(&service, 10ULL * MS);
}

/* A guest's recording opens before it stops counting as one, so they are read in that order. A live
 * recording that came through the listener ends with `control`. */
static bool is_wanted(void)
{
	return listens() || control.guest_state != NO_GUEST ||
	       (control.has_guest_client && is_live());
}

static void control_step(void)
{
	if (control.start != AFTER_A_SLEEP) {
		wait_and_serve();
		return;
	}
	luge_service_sleep(&service, (uint64_t)CHILD_DELAY_MS * MS);
	control.start = AT_ONCE;
	if (!service.must_end)
		start_listening();
	LUGE_TELL_FEATURES(chores);
}

static void wake(void)
{
	shutdown(luge_descriptor_get(&control.listener), SHUT_RDWR);
}

static void close_sockets(void)
{
	luge_descriptor_close(&control.client);
	luge_descriptor_close(&control.listener);
}

static struct luge_service service = { .name = "luge control",
				       .is_wanted = is_wanted,
				       .open = open_socket,
				       .step = control_step,
				       .wake = wake,
				       .close = close_sockets,
				       .ends_by_itself = true,
				       LUGE_SERVICE_LOCKS };

static void drop_guest(void)
{
	luge_descriptor_close(&control.guest);
	control.guest_state = NO_GUEST;
}

int luge_control_admit(int channel)
{
	enum guest_state expected = NO_GUEST;

	if (!luge_os_all_may(LUGE_CALLS_THREADS))
		return luge_fail(-EPERM, "its seccomp filter refuses the runtime a thread");
	if (!atomic_compare_exchange_strong(&control.guest_state, &expected, GUEST_ARRIVES))
		return luge_fail(-EBUSY, "another 'luge record -p' is attaching to it");
	luge_descriptor_watch(&control.guest, luge_descriptor_raise(channel));
	control.guest_state = GUEST_WAITS;
	luge_service_update(&service);
	/* A thread that has already served the guest and retired has left no descriptor. */
	if (!service.is_running) {
		answer(luge_descriptor_get(&control.guest),
		       luge_fail(-EAGAIN, "the runtime's thread cannot start"));
		drop_guest();
	}
	return 0;
}

/* Without the thread, nothing would ever end a live recording. */
static void update_threads(void)
{
	const struct luge_recording *active = luge_recordings.active;

	if (control.start == JUST_FORKED) {
		control.start = active && active->options.budget ? AT_FIRST_CHORES : AFTER_A_SLEEP;
		if (control.start == AT_FIRST_CHORES)
			return;
	}
	luge_service_update(&service);
	if (!service.is_running)
		end_live();
}

static void chores(void)
{
	enum start expected = AT_FIRST_CHORES;

	if (atomic_compare_exchange_strong(&control.start, &expected, AT_ONCE))
		luge_service_try_start(&service);
}

/* The command that a live recording is for waits for the parent alone. */
static void child_resumed(void)
{
	end_live();
	control.start = is_wanted() ? JUST_FORKED : AT_ONCE;
}

static void forked(void)
{
	luge_service_forked(&service);
	drop_guest();
}

const struct luge_feature luge_control_feature = {
	.update_threads = update_threads,
	.chores = chores,
	.child_resumed = child_resumed,
	.forked = forked,
};
