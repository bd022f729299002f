/* This library names no C library, so that any dynamic linker can load it. It may call only what
 * both glibc and musl have. */
#include "cli/preload/notice.h"

#include <errno.h>
#include <limits.h>
#include <luge.h>
#include <stdbool.h>
#include <unistd.h>

#pragma weak luge_start
extern const char *gnu_get_libc_version(void) __attribute__((weak));

static const char *cause(void)
{
	const bool is_on_musl = !gnu_get_libc_version;

	if (is_on_musl == LUGE_HOST_IS_MUSL)
		return "libluge.so.0 could not be loaded";
	return is_on_musl ? "it runs on musl, and this luge's runtime needs glibc"
			  : "it runs on glibc, and this luge's runtime needs musl";
}

__attribute__((constructor)) static void check_for_runtime(void)
{
	if (luge_start)
		return;

	const int saved_errno = errno;
	char path[PATH_MAX] = "";

	if (readlink("/proc/self/exe", path, sizeof path - 1) > 0)
		notice_untraced(path, cause());
	errno = saved_errno;
}
