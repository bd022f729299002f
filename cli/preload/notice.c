#include "cli/preload/notice.h"

#include "patcher/binary/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static bool needs_runtime(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return false;

	const size_t size = (size_t)lseek(fd, 0, SEEK_END);
	void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
	struct luge_binary binary;

	close(fd);
	if (bytes == MAP_FAILED)
		return false;

	const bool needs = !luge_binary_parse(&binary, bytes, size) && binary.sleds.count &&
			   !binary.has_runtime;

	munmap(bytes, size);
	return needs;
}

/* A pipe that has lost its reader would raise SIGPIPE. */
static bool can_write(int fd)
{
	struct pollfd stream = { .fd = fd, .events = POLLOUT };

	return poll(&stream, 1, 0) >= 0 && !(stream.revents & (POLLERR | POLLHUP));
}

void notice_untraced(const char *path, const char *cause)
{
	const int saved_errno = errno;

	if (getenv("LUGE_OPTIONS") && needs_runtime(path) && can_write(STDERR_FILENO))
		dprintf(STDERR_FILENO, "luge: %s is not traced: %s\n", path, cause);
	errno = saved_errno;
}
