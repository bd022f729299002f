/* os.h for Darwin: the process and its clock, and what is not done here (docs/platforms.md). */
#include "common/clock.h"
#include "runtime/port/cpu.h"
#include "runtime/port/os.h"

#include <crt_externs.h>
#include <string.h>
#include <unistd.h>

bool luge_os_is_privileged(void)
{
	return issetugid();
}

char **luge_os_environment(void)
{
	return *_NSGetEnviron();
}

size_t luge_os_command_line(char *text, size_t size)
{
	size_t used = 0;

	for (char **word = *_NSGetArgv(); word && *word && used < size; word++)
		used += strlcpy(text + used, *word, size - used) + 1;
	return used < size ? used : size;
}

/* The Mach clock is made from this counter, but only the kernel knows how: the two are related by
 * pairs of readings, and never by the Mach timebase. */
bool luge_os_counter_is_trusted(void)
{
	return luge_cpu_counter_is_steady();
}

/* That reads the Mach clock, and not through clock_gettime. */
uint64_t luge_os_monotonic_ns(void)
{
	return luge_monotonic_ns();
}

uint64_t luge_os_coarse_ns(void)
{
	return 0;
}

uint32_t luge_os_process_id(void)
{
	return (uint32_t)getpid();
}

void luge_os_forked(void)
{
}

void luge_os_wipe_on_fork(void *pages, size_t size)
{
	(void)pages;
	(void)size;
}

/* There is no mlockall(). */
void luge_os_unlock_pages(void *pages, size_t size)
{
	(void)pages;
	(void)size;
}

uint64_t luge_os_pid_namespace(void)
{
	return 1;
}

void luge_os_expect_writes(int fd, uint64_t offset, uint64_t size)
{
	(void)fd;
	(void)offset;
	(void)size;
}

void luge_os_hook_exits(void (*before)(void), void (*failed)(void))
{
	(void)failed;
	(void)before;
}
