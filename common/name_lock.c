#include "common/name_lock.h"

#include "common/clock.h"
#include "common/same_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCK_SUFFIX ".naming"
#define PATIENCE_NS 5000000000ULL

enum { NAP_US = 1000 };

/* A holder removes the file before it lets go, so a lock counts only while its file has the name.
 */
static bool is_at(const char *path, int fd)
{
	struct stat named;
	struct stat held;

	return !lstat(path, &named) && !fstat(fd, &held) && is_same_file(&named, &held);
}

/* NFS locks only what is open for writing, but another user's file opens only for reading. */
static int open_lock(const char *path)
{
	const int flags = O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
	const int fd = open(path, O_RDWR | O_CREAT | flags, 0644);

	return fd < 0 && errno == EACCES ? open(path, O_RDONLY | flags) : fd;
}

/* Returns 0, -EAGAIN to start again with a new file, or another -errno to give up. */
static int await_lock(const char *path, int fd)
{
	const uint64_t deadline = luge_monotonic_ns() + PATIENCE_NS;

	while (flock(fd, LOCK_EX | LOCK_NB)) {
		if (errno != EWOULDBLOCK || (luge_monotonic_ns() > deadline && is_at(path, fd))) {
			const bool is_held = errno == EWOULDBLOCK;

			return !unlink(path) && is_held ? -EAGAIN : -ENOLCK;
		}
		if (!is_at(path, fd))
			return -EAGAIN;
		usleep(NAP_US);
	}
	return is_at(path, fd) ? 0 : -EAGAIN;
}

int luge_names_lock(const char *output)
{
	char path[PATH_MAX + sizeof LOCK_SUFFIX];

	snprintf(path, sizeof path, "%s" LOCK_SUFFIX, output);
	for (int error = -EAGAIN; error == -EAGAIN;) {
		const int fd = open_lock(path);

		if (fd < 0)
			break;
		error = await_lock(path, fd);
		if (!error)
			return fd;
		close(fd);
	}
	return -1;
}

void luge_names_unlock(const char *output, int lock)
{
	char path[PATH_MAX + sizeof LOCK_SUFFIX];

	if (lock < 0)
		return;
	snprintf(path, sizeof path, "%s" LOCK_SUFFIX, output);
	if (is_at(path, lock))
		unlink(path);
	close(lock);
}
