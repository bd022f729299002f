/* Channels are Unix sockets with abstract names, which vanish with their process. */
#include "common/channel.h"

#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 64 };

const int luge_channel_send_flags = MSG_DONTWAIT | MSG_NOSIGNAL;
const int luge_channel_receive_flags = MSG_DONTWAIT | MSG_CMSG_CLOEXEC;

static int open_channel(enum luge_channel_kind kind, uint64_t number, bool serve)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const int length =
		snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "luge.%s.%" PRIu64,
			 kind == LUGE_CHANNEL_CONTROL ? "control" : "run", number);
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
	return open_channel(kind, number, true);
}

int luge_channel_connect(enum luge_channel_kind kind, uint64_t number)
{
	return open_channel(kind, number, false);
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
