#include "runtime/base/descriptor.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { USUAL_LIMIT = 1024, HEADROOM = 16 };

int luge_descriptor_raise(int fd)
{
	struct rlimit limit;
	int lowest = USUAL_LIMIT - HEADROOM;

	if (!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur < USUAL_LIMIT)
		lowest = (int)(limit.rlim_cur - limit.rlim_cur / 8);

	const int raised = fcntl(fd, F_DUPFD_CLOEXEC, lowest);

	if (raised < 0)
		return fd;
	close(fd);
	return raised;
}

void luge_descriptor_watch(struct luge_descriptor *descriptor, int fd)
{
	struct stat status = { 0 };

	fstat(fd, &status);
	descriptor->device = (uint64_t)status.st_dev;
	descriptor->inode = status.st_ino;
	descriptor->number = fd;
}

bool luge_descriptor_measure(const struct luge_descriptor *descriptor, int fd, uint64_t *size)
{
	struct stat status;

	if ((!descriptor->device && !descriptor->inode) || fstat(fd, &status))
		return false;
	*size = (uint64_t)status.st_size;
	return (uint64_t)status.st_dev == descriptor->device && status.st_ino == descriptor->inode;
}

bool luge_descriptor_is(const struct luge_descriptor *descriptor, int fd)
{
	uint64_t size;

	return luge_descriptor_measure(descriptor, fd, &size);
}

int luge_descriptor_get(const struct luge_descriptor *descriptor)
{
	const int fd = descriptor->number;

	return luge_descriptor_is(descriptor, fd) ? fd : -1;
}

void luge_descriptor_close(struct luge_descriptor *descriptor)
{
	const int fd = luge_descriptor_get(descriptor);

	if (fd >= 0)
		close(fd);
	descriptor->device = descriptor->inode = 0;
}
