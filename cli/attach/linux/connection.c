#include "cli/attach/linux/connection.h"

#include "cli/attach/linux/tracer.h"
#include "common/channel.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

enum { KIND = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, BACKLOG = 16 };

/* The same on every CPU, and missing from older headers. */
enum { CALL_PIDFD_OPEN = 434, CALL_PIDFD_GETFD = 438 };

static void check_made(long result)
{
	if (result < 0)
		tracer_fail("it cannot make a socket (%s): raise its limit on open files",
			    strerror((int)-result));
}

/* Anyone can connect to the listener. */
static int accept_from(int listener, pid_t pid)
{
	for (;;) {
		const int fd = luge_channel_accept(listener);
		struct luge_peer peer;

		if (fd < 0 || (!luge_channel_peer(fd, &peer) && peer.pid == pid))
			return fd;
		close(fd);
	}
}

/* Binding to no name gives an abstract one. `own` is -errno on failure, here and below. */
static struct connection by_name(struct loan *loan)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	socklen_t size = sizeof name;
	const int listener = socket(AF_UNIX, KIND, 0);

	if (listener < 0 || bind(listener, (struct sockaddr *)&name, sizeof name.sun_family) ||
	    listen(listener, BACKLOG) || getsockname(listener, (struct sockaddr *)&name, &size))
		tracer_fail("luge cannot listen for it: %s", strerror(errno));

	const long inner = LOAN_SYSTEM_CALL(loan, SYS_socket, AF_UNIX, KIND, 0);

	check_made(inner);

	const long error = LOAN_SYSTEM_CALL(loan, SYS_connect, (uint64_t)inner,
					    loan_pass(loan, &name, size), size);
	const int own = error ? (int)error : accept_from(listener, loan->target->pid);

	close(listener);
	return (struct connection){ (int)inner, own };
}

static struct connection by_taking_one_end(struct loan *loan)
{
	int ends[2] = { -1, -1 };

	check_made(LOAN_SYSTEM_CALL(loan, SYS_socketpair, AF_UNIX, KIND, 0, loan->scratch));
	memory_read(loan->target->memory, loan->scratch, ends, sizeof ends);

	const int process = (int)syscall(CALL_PIDFD_OPEN, loan->target->pid, 0);
	const int taken = process < 0 ? -1 : (int)syscall(CALL_PIDFD_GETFD, process, ends[1], 0);
	const int own = taken < 0 ? -errno : taken;

	if (process >= 0)
		close(process);
	LOAN_SYSTEM_CALL(loan, SYS_close, (uint64_t)ends[1]);
	return (struct connection){ ends[0], own };
}

/* A name does not reach into another network namespace. Taking a descriptor does, but needs
 * Linux 5.6, and containers that allow ptrace often forbid it. */
struct connection connection_make(struct loan *loan)
{
	const bool is_near = proc_shares_namespace(loan->thread->tid, "net");
	const struct connection connection = is_near ? by_name(loan) : by_taking_one_end(loan);

	if (connection.own >= 0)
		return connection;
	LOAN_SYSTEM_CALL(loan, SYS_close, (uint64_t)connection.inner);
	tracer_fail("luge cannot connect to it (%s): %s", strerror(-connection.own),
		    is_near ? "a security module must allow it Unix sockets"
			    : "run luge in its network namespace, as with 'nsenter --net'");
}
