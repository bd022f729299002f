#include "shim.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum { DARWIN_F_DUPFD_CLOEXEC = 67 };

struct darwin_stat {
	int32_t device;
	uint16_t mode, links;
	uint64_t inode;
	uint32_t user, group;
	int32_t special_device;
	struct timespec accessed, modified, changed, born;
	int64_t size, blocks;
	int32_t block_size, rest[7];
};

struct darwin_dirent {
	uint64_t inode, offset;
	uint16_t size, name_size;
	uint8_t type;
	char name[1024];
};

static const struct pair open_flags[] = {
	{ 0x1, O_WRONLY },  { 0x2, O_RDWR },       { 0x4, O_NONBLOCK },
	{ 0x8, O_APPEND },  { 0x100, O_NOFOLLOW }, { 0x200, O_CREAT },
	{ 0x400, O_TRUNC }, { 0x800, O_EXCL },     { 0x1000000, O_CLOEXEC },
};

FORWARD(access);
FORWARD(chdir);
FORWARD(chmod);
FORWARD(close);
FORWARD(flock);
FORWARD(getcwd);
FORWARD(link);
FORWARD(lseek);
FORWARD(mkdir);
FORWARD(mkdtemp);
FORWARD(opendir);
FORWARD(pipe);
FORWARD(poll);
FORWARD(pread);
FORWARD(pwrite);
FORWARD(pwritev);
FORWARD(read);
FORWARD(readlink);
FORWARD(realpath);
FORWARD(rename);
FORWARD(rmdir);
FORWARD(symlink);
FORWARD(unlink);
FORWARD(write);
FORWARD(writev);

SHIM(long, open, const char *path, int darwin_flags, ...)
{
	const int flags = flags_from_darwin(open_flags, COUNT(open_flags), darwin_flags);
	va_list list;

	START_VARIADIC(list, darwin_flags);

	const int mode = flags & O_CREAT ? va_arg(list, int) : 0;

	va_end(list);
	return checked(open(path, flags, mode));
}

SHIM(long, fcntl, int fd, int command, ...)
{
	va_list list;

	START_VARIADIC(list, command);

	const int value = command == F_GETFD ? 0 : va_arg(list, int);

	va_end(list);
	switch (command) {
	case F_GETFD:
	case F_SETFD:
		return checked(fcntl(fd, command, value));
	case F_SETFL:
		return checked(fcntl(fd, command,
				     flags_from_darwin(open_flags, COUNT(open_flags), value)));
	case DARWIN_F_DUPFD_CLOEXEC:
		return checked(fcntl(fd, F_DUPFD_CLOEXEC, value));
	default:
		die("unknown fcntl %d", command);
	}
}

/* Nothing is a terminal. */
SHIM(int, ioctl, void)
{
	return failure(ENOTTY);
}

static int describe(int folder, const char *path, int flags, struct darwin_stat *darwin)
{
	struct stat status;

	if (fstatat(folder, path, &status, flags))
		return failure(errno);
	*darwin = (struct darwin_stat){ .device = (int32_t)status.st_dev,
					.mode = (uint16_t)status.st_mode,
					.links = (uint16_t)status.st_nlink,
					.inode = status.st_ino,
					.user = status.st_uid,
					.group = status.st_gid,
					.accessed = status.st_atim,
					.modified = status.st_mtim,
					.changed = status.st_ctim,
					.size = status.st_size,
					.blocks = status.st_blocks };
	return 0;
}

SHIM(int, stat, const char *path, struct darwin_stat *status)
{
	return describe(AT_FDCWD, path, 0, status);
}

SHIM(int, lstat, const char *path, struct darwin_stat *status)
{
	return describe(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, status);
}

SHIM(int, fstat, int fd, struct darwin_stat *status)
{
	return describe(fd, "", AT_EMPTY_PATH, status);
}

SHIM(const struct darwin_dirent *, readdir, DIR *folder)
{
	static struct darwin_dirent darwin;
	const struct dirent *entry = readdir(folder);

	if (!entry)
		return NULL;
	darwin.inode = entry->d_ino;
	darwin.type = entry->d_type;
	darwin.name_size = (uint16_t)snprintf(darwin.name, sizeof darwin.name, "%s", entry->d_name);
	return &darwin;
}

SHIM(int, __darwin_check_fd_set_overflow, int fd)
{
	return fd >= 0 && fd < FD_SETSIZE;
}
