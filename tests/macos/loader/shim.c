#include "shim.h"

#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_MISSING = 1024, MISSING_SPACING = 4096 };

extern struct shim __start_shims[], __stop_shims[];

/* The same in glibc, and never setting errno in a way that matters. */
static const char unchanged[] =
	" __cxa_atexit __memcpy_chk __memmove_chk __memset_chk __stack_chk_fail _exit abort alarm"
	" atoi bsearch bzero calloc closedir environ exit fclose ferror fflush fileno fputc fseek "
	"ftell gmtime_r open_memstream strftime fputs fread "
	"free"
	" fwrite getenv geteuid getgid gethostname getpid getppid getuid isatty malloc memchr "
	"memcmp"
	" memcpy memmem memmove memset posix_memalign pthread_detach pthread_equal pthread_self "
	"putc"
	" putchar puts qsort realloc sched_yield setenv stpcpy strchr strcmp strcpy strcspn strlen"
	" strncmp strncpy strnlen strpbrk strrchr strsep strspn strstr umask unsetenv wmemchr"
	" strdup ";

/* Each stands for a stretch of a region that cannot be touched. */
static const char *missing[MOST_MISSING];
static size_t missing_count;
static char *missing_region;

static void report_fault(int signal, siginfo_t *info, void *context)
{
	const size_t index = (size_t)((char *)info->si_addr - missing_region) / MISSING_SPACING;

	(void)context;
	if (index < missing_count)
		die("there is no shim for %s", missing[index]);
	die("signal %d at address %p", signal, info->si_addr);
}

void watch_for_faults(void)
{
	const struct sigaction action = { .sa_sigaction = report_fault, .sa_flags = SA_SIGINFO };

	missing_region = mmap(NULL, MOST_MISSING * MISSING_SPACING, PROT_NONE,
			      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	sigaction(SIGSEGV, &action, NULL);
}

/* A suffix such as $INODE64 picks the modern form, which is the only one here. */
void *shim_find(const char *name)
{
	char plain[128];
	char word[sizeof plain + 2];

	snprintf(plain, sizeof plain, "%.*s", (int)strcspn(name + 1, "$"), name + 1);
	for (const struct shim *shim = __start_shims; shim != __stop_shims; shim++)
		if (!strcmp(shim->name, plain))
			return (void *)shim->address;
	snprintf(word, sizeof word, " %s ", plain);
	if (strstr(unchanged, word))
		return dlsym(RTLD_DEFAULT, plain);
	if (missing_count == MOST_MISSING)
		die("too many shims are missing");
	missing[missing_count] = name;
	return missing_region + MISSING_SPACING * missing_count++;
}

long shim_forward(void (*function)(void), long a, long b, long c, long d)
{
	errno = 0;

	const long result = ((long (*)(long, long, long, long))function)(a, b, c, d);

	if (errno)
		failure(errno);
	return result;
}

int flags_from_darwin(const struct pair *table, size_t count, int flags)
{
	int native = 0;

	for (size_t i = 0; i < count; i++) {
		native |= flags & table[i].darwin ? table[i].native : 0;
		flags &= ~table[i].darwin;
	}
	if (flags)
		die("unknown flags %#x", flags);
	return native;
}
