#include "cli/record/memory_file.h"

#include <sys/mman.h>
#include <unistd.h>

int memory_file_make(const void *bytes, size_t size)
{
	const int fd = memfd_create("luge", MFD_CLOEXEC);

	if (fd < 0 || write(fd, bytes, size) == (ssize_t)size)
		return fd;
	close(fd);
	return -1;
}
