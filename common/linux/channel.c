/* Channels are Unix sockets with abstract names, which vanish with their process.
 *
 * Those names belong to a network namespace, which processes with the same pid can share, as the
 * containers of a pod do. So a control channel takes the first free one of luge.control.PID,
 * luge.control.PID.1 and so on, and a client looks for the one whose owner has that pid in the
 * client's own namespace. The first release knows only the first name. */
#include "common/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 64, CONTROL_NAMES = 256 };

const int luge_channel_send_flags = MSG_DONTWAIT | MSG_NOSIGNAL;
const int luge_channel_receive_flags = MSG_DONTWAIT | MSG_CMSG_CLOEXEC;

static int open_channel(enum luge_channel_kind kind, uint64_t number, unsigned choice, bool serve)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	char suffix[16] = "";

	if (choice)
		snprintf(suffix, sizeof suffix, ".%u", choice);

	const int length =
		snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "luge.%s.%" PRIu64 "%s",
			 kind == LUGE_CHANNEL_CONTROL ? "control" : "run", number, suffix);
	const socklen_t size =
		(socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
	const struct sockaddr *name = (const struct sockaddr *)&address;
	const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

	if (fd < 0)
		return -errno;
	if (serve ? bind(fd, name, size) || listen(fd, BACKLOG) : connect(fd, name, size)) {
		const int error = -errno;

		close(fd);
		return error;
	}
	return fd;
}

int luge_channel_listen(enum luge_channel_kind kind, uint64_t number)
{
	const unsigned names = kind == LUGE_CHANNEL_CONTROL ? CONTROL_NAMES : 1;
	int fd = -EADDRINUSE;

	for (unsigned choice = 0; fd == -EADDRINUSE && choice < names; choice++)
		fd = open_channel(kind, number, choice, true);
	return fd;
}

static int connect_to_process(pid_t pid)
{
	int error = -ECONNREFUSED;

	for (unsigned choice = 0; choice < CONTROL_NAMES; choice++) {
		const int fd = open_channel(LUGE_CHANNEL_CONTROL, (uint64_t)pid, choice, false);
		struct luge_peer peer = { 0 };

		if (fd < 0) {
			error = fd == -ECONNREFUSED ? error : fd;
			continue;
		}
		if (!luge_channel_peer(fd, &peer) && peer.pid == pid)
			return fd;
		close(fd);
		/* A process that this namespace cannot see has the pid 0. */
		if (peer.pid && error == -ECONNREFUSED)
			error = -EADDRINUSE;
	}
	return error;
}

int luge_channel_connect(enum luge_channel_kind kind, uint64_t number)
{
	return kind == LUGE_CHANNEL_CONTROL ? connect_to_process((pid_t)number)
					    : open_channel(kind, number, 0, false);
}

int luge_channel_accept(int listener)
{
	const int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);

	return fd < 0 ? -errno : fd;
}

int luge_channel_peer(int channel, struct luge_peer *peer)
{
	struct ucred credentials;
	socklen_t size = sizeof credentials;

	if (getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &credentials, &size))
		return -errno;
	*peer = (struct luge_peer){ credentials.pid, credentials.uid };
	return 0;
}
