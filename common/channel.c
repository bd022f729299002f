#include "common/channel.h"

#include "common/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

union rights {
	struct cmsghdr header;
	char room[64];
};

bool luge_peer_is_trusted(const struct luge_peer *peer)
{
	return peer->uid == 0 || peer->uid == geteuid();
}

int luge_channel_send(int channel, enum luge_message_type type, uint64_t number, const char *text,
		      int fd)
{
	struct luge_message message = { type, text ? (uint32_t)strlen(text) : 0, number };
	struct iovec parts[] = { { &message, sizeof message }, { (void *)text, message.size } };
	struct msghdr envelope = { .msg_iov = parts, .msg_iovlen = 2 };
	union rights rights = { .room = { 0 } };

	if (fd >= 0) {
		rights.header.cmsg_level = SOL_SOCKET;
		rights.header.cmsg_type = SCM_RIGHTS;
		rights.header.cmsg_len = CMSG_LEN(sizeof fd);
		memcpy(rights.room + CMSG_LEN(0), &fd, sizeof fd);
		envelope.msg_control = &rights;
		envelope.msg_controllen = CMSG_SPACE(sizeof fd);
	}

	const ssize_t sent = sendmsg(channel, &envelope, luge_channel_send_flags);

	if (sent < 0)
		return -errno;
	return (size_t)sent == sizeof message + message.size ? 0 : -EMSGSIZE;
}

/* Keeps the first descriptor and closes any others, so that a peer cannot fill our table. */
static void take_rights(struct msghdr *envelope, int *kept)
{
	for (struct cmsghdr *part = CMSG_FIRSTHDR(envelope); part;
	     part = CMSG_NXTHDR(envelope, part)) {
		if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
			continue;
		for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len;
		     at += sizeof(int)) {
			int fd;

			memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
			if (*kept < 0 && !fcntl(fd, F_SETFD, FD_CLOEXEC))
				*kept = fd;
			else
				close(fd);
		}
	}
}

static int receive_all(int channel, void *bytes, size_t size, int *fd, uint64_t deadline)
{
	struct iovec rest = { bytes, size };

	while (rest.iov_len) {
		union rights rights;
		struct msghdr envelope = { .msg_iov = &rest,
					   .msg_iovlen = 1,
					   .msg_control = &rights,
					   .msg_controllen = sizeof rights };
		const ssize_t got = recvmsg(channel, &envelope, luge_channel_receive_flags);

		if (got > 0) {
			take_rights(&envelope, fd);
			rest = (struct iovec){ (char *)rest.iov_base + got,
					       rest.iov_len - (size_t)got };
			continue;
		}
		if (!got || (errno != EAGAIN && errno != EINTR))
			return got ? -errno : -ECONNRESET;

		const uint64_t now = luge_monotonic_ns();
		struct pollfd wanted = { .fd = channel, .events = POLLIN };

		if (now >= deadline)
			return -ETIMEDOUT;
		poll(&wanted, 1, (int)((deadline - now) / 1000000) + 1);
	}
	return 0;
}

int luge_channel_receive(int channel, struct luge_message *message, char *text, size_t text_room,
			 int *fd, int timeout_ms)
{
	const uint64_t deadline = luge_monotonic_ns() + (uint64_t)timeout_ms * 1000000;

	*fd = -1;

	int error = receive_all(channel, message, sizeof *message, fd, deadline);

	if (!error && message->size >= text_room)
		error = -EMSGSIZE;
	if (!error)
		error = receive_all(channel, text, message->size, fd, deadline);
	text[error ? 0 : message->size] = '\0';
	if (error && *fd >= 0) {
		close(*fd);
		*fd = -1;
	}
	return error;
}
