/* This library names no C library, so that any dynamic linker can load it. It may call only what
 * both glibc and musl have. */
#include "cli/preload/notice.h"

#include <errno.h>
#include <limits.h>
#include <luge.h>
#include <unistd.h>

#pragma weak luge_start
extern const char *gnu_get_libc_version(void) __attribute__((weak));

__attribute__((constructor)) static void check_for_runtime(void)
{
	if (luge_start)
		return;

	const int saved_errno = errno;
	char path[PATH_MAX] = "";

	if (readlink("/proc/self/exe", path, sizeof path - 1) > 0)
		notice_untraced(path, gnu_get_libc_version
					      ? "libluge.so.0 could not be loaded"
					      : "it runs on musl, and this luge's runtime needs glibc");
	errno = saved_errno;
}
