#ifndef LUGE_RUNTIME_PORT_LINUX_PROC_FILE_H
#define LUGE_RUNTIME_PORT_LINUX_PROC_FILE_H

#include "runtime/port/linux/permits.h"

#include <fcntl.h>
#include <unistd.h>

/* Reads a file of /proc or /sys, as far as it fits with a NUL after it. Returns its size, or 0. */
static inline size_t luge_read_proc_file(const char *path, char *text, size_t size)
{
	const int fd = luge_os_may(LUGE_CALLS_SET_UP) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	const ssize_t got = fd < 0 ? 0 : read(fd, text, size - 1);

	if (fd >= 0)
		close(fd);
	text[got > 0 ? got : 0] = '\0';
	return got > 0 ? (size_t)got : 0;
}

#endif
