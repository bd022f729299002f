/* Unix sockets, with at most one descriptor in a message. */
#include "shim.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { DARWIN_SOL_SOCKET = 0xffff, SO_NOSIGPIPE = 0x1022, SOL_LOCAL = 0, LOCAL_PEERPID = 2 };

struct darwin_address {
	uint8_t size, family;
	char path[104];
};

struct darwin_rights {
	uint32_t size;
	int level, type, fd;
};

struct darwin_message {
	void *name;
	uint32_t name_size;
	struct iovec *parts;
	int part_count;
	struct darwin_rights *rights;
	uint32_t rights_size;
	int flags;
};

union native_rights {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static const struct pair message_flags[] = { { 0x80, MSG_DONTWAIT } };

FORWARD(accept);
FORWARD(listen);
FORWARD(socket);

static long with_address(bool binds, int fd, const struct darwin_address *darwin)
{
	struct sockaddr_un address = { .sun_family = darwin->family };
	const struct sockaddr *name = (const struct sockaddr *)&address;

	memcpy(address.sun_path, darwin->path, sizeof darwin->path);
	if (!*darwin->path)
		return failure(EINVAL);
	return checked(binds ? bind(fd, name, sizeof address) : connect(fd, name, sizeof address));
}

SHIM(long, bind, int fd, const struct darwin_address *address)
{
	return with_address(true, fd, address);
}

SHIM(long, connect, int fd, const struct darwin_address *address)
{
	return with_address(false, fd, address);
}

/* Unlike Linux, Darwin does not wake those who wait on a listener. */
SHIM(long, shutdown, int fd, int how)
{
	int listens = 0;
	socklen_t size = sizeof listens;

	getsockopt(fd, SOL_SOCKET, SO_ACCEPTCONN, &listens, &size);
	return listens ? failure(ENOTCONN) : checked(shutdown(fd, how));
}

/* sendmsg() below never raises SIGPIPE. */
SHIM(int, setsockopt, int fd, int level, int option)
{
	if (level != DARWIN_SOL_SOCKET || option != SO_NOSIGPIPE)
		die("unknown option %#x for socket %d", option, fd);
	return 0;
}

static long peer_of(int fd, struct ucred *peer)
{
	socklen_t size = sizeof *peer;

	return checked(getsockopt(fd, SOL_SOCKET, SO_PEERCRED, peer, &size));
}

SHIM(long, getsockopt, int fd, int level, int option, pid_t *pid)
{
	struct ucred peer = { 0 };
	const long result = peer_of(fd, &peer);

	if (level != SOL_LOCAL || option != LOCAL_PEERPID)
		die("unknown option %#x for socket %d", option, fd);
	*pid = peer.pid;
	return result;
}

SHIM(long, getpeereid, int fd, uid_t *user, gid_t *group)
{
	struct ucred peer = { 0 };
	const long result = peer_of(fd, &peer);

	*user = peer.uid;
	*group = peer.gid;
	return result;
}

static struct msghdr envelope_for(const struct darwin_message *darwin, union native_rights *rights)
{
	return (struct msghdr){ .msg_iov = darwin->parts,
				.msg_iovlen = (size_t)darwin->part_count,
				.msg_control = darwin->rights ? rights : NULL,
				.msg_controllen = darwin->rights ? sizeof *rights : 0 };
}

SHIM(long, sendmsg, int fd, const struct darwin_message *darwin, int flags)
{
	union native_rights rights = { .header = { .cmsg_len = CMSG_LEN(sizeof fd),
						   .cmsg_level = SOL_SOCKET,
						   .cmsg_type = SCM_RIGHTS } };
	const struct msghdr envelope = envelope_for(darwin, &rights);
	const struct darwin_rights *given = darwin->rights;

	if (given && (darwin->rights_size != sizeof *given || given->size != sizeof *given ||
		      given->level != DARWIN_SOL_SOCKET || given->type != SCM_RIGHTS))
		return failure(EINVAL);
	if (given)
		memcpy(rights.room + CMSG_LEN(0), &given->fd, sizeof fd);
	flags = flags_from_darwin(message_flags, COUNT(message_flags), flags);
	return checked(sendmsg(fd, &envelope, flags | MSG_NOSIGNAL));
}

SHIM(long, recvmsg, int fd, struct darwin_message *darwin, int flags)
{
	union native_rights rights;
	struct msghdr envelope = envelope_for(darwin, &rights);
	const long got = checked(recvmsg(
		fd, &envelope, flags_from_darwin(message_flags, COUNT(message_flags), flags)));

	darwin->rights_size = 0;
	if (got >= 0 && darwin->rights && envelope.msg_controllen) {
		darwin->rights_size = sizeof *darwin->rights;
		*darwin->rights = (struct darwin_rights){ darwin->rights_size, DARWIN_SOL_SOCKET,
							  SCM_RIGHTS, -1 };
		memcpy(&darwin->rights->fd, rights.room + CMSG_LEN(0), sizeof fd);
	}
	return got;
}
