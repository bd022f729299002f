/* Darwin has no abstract names, so channels are Unix sockets in /tmp, the one folder that a process
 * and root both find. As on Linux, a name proves nothing: each side asks who its peer is. */
#include "common/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum { BACKLOG = 64 };

const int luge_channel_send_flags = MSG_DONTWAIT;
const int luge_channel_receive_flags = MSG_DONTWAIT;

/* The names to remove at exit, one of each kind, and the process that made them. */
static struct {
	struct sockaddr_un address;
	pid_t pid;
} served[LUGE_CHANNEL_RUN + 1];

__attribute__((destructor)) static void remove_names(void)
{
	for (size_t i = 0; i < sizeof served / sizeof *served; i++)
		if (served[i].pid && served[i].pid == getpid())
			unlink(served[i].address.sun_path);
}

static struct sockaddr_un address_of(enum luge_channel_kind kind, uint64_t number)
{
	struct sockaddr_un address = { .sun_len = sizeof address, .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof address.sun_path, "/tmp/luge.%s.%" PRIu64,
		 kind == LUGE_CHANNEL_CONTROL ? "control" : "run", number);
	return address;
}

static int close_for_error(int fd)
{
	const int error = -errno;

	close(fd);
	return error;
}

/* Takes the result of socket() or accept(), neither of which has flags here. */
static int with_flags(int fd)
{
	const int on = 1;

	if (fd < 0)
		return -errno;
	if (fcntl(fd, F_SETFD, FD_CLOEXEC) || fcntl(fd, F_SETFL, O_NONBLOCK) ||
	    setsockopt(fd, SOL_SOCKET, SO_NOSIGPIPE, &on, sizeof on))
		return close_for_error(fd);
	return fd;
}

/* The number is the caller's alone, so a name that exists was left by a process that was killed or
 * has called exec. */
int luge_channel_listen(enum luge_channel_kind kind, uint64_t number)
{
	const struct sockaddr_un address = address_of(kind, number);
	const int fd = with_flags(socket(AF_UNIX, SOCK_STREAM, 0));

	if (fd < 0)
		return fd;
	unlink(address.sun_path);
	if (bind(fd, (const struct sockaddr *)&address, sizeof address))
		return close_for_error(fd);
	served[kind].address = address;
	served[kind].pid = getpid();
	/* Connecting takes the right to write. A process that has changed its user is admitted to
	 * its run by the key. */
	if (kind == LUGE_CHANNEL_RUN)
		chmod(address.sun_path, 0666);
	return listen(fd, BACKLOG) ? close_for_error(fd) : fd;
}

int luge_channel_connect(enum luge_channel_kind kind, uint64_t number)
{
	const struct sockaddr_un address = address_of(kind, number);
	const int fd = with_flags(socket(AF_UNIX, SOCK_STREAM, 0));

	if (fd >= 0 && connect(fd, (const struct sockaddr *)&address, sizeof address))
		return close_for_error(fd);
	return fd;
}

int luge_channel_accept(int listener)
{
	return with_flags(accept(listener, NULL, NULL));
}

int luge_channel_peer(int channel, struct luge_peer *peer)
{
	socklen_t size = sizeof peer->pid;
	gid_t group;

	if (getpeereid(channel, &peer->uid, &group) ||
	    getsockopt(channel, SOL_LOCAL, LOCAL_PEERPID, &peer->pid, &size))
		return -errno;
	return 0;
}
