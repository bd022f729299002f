#include "cli/attach/linux/library.h"

#include "cli/attach/linux/tracer.h"
#include "cli/core/memory.h"
#include "common/same_file.h"
#include "patcher/binary/binary.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define OWN_FOLDER "/proc/thread-self"
#define VERSION_PREFIX "GLIBC_2."

enum { REASON_SIZE = 512, MOST_NAMES = 1 << 20 };

static struct luge_span map_file(const char *path, struct stat *status)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const void *bytes = fd < 0 || fstat(fd, status) ? MAP_FAILED
							: mmap(NULL, (size_t)status->st_size,
							       PROT_READ, MAP_PRIVATE, fd, 0);

	if (bytes == MAP_FAILED)
		tracer_fail("cannot read %s: %s", path, strerror(errno));
	close(fd);
	return (struct luge_span){ bytes, (size_t)status->st_size };
}

/* The versions that a library needs, and those that glibc has, are strings of their own in each. */
static void check_versions(const struct target *target, struct luge_span library)
{
	static const char mark[] = "\0" VERSION_PREFIX;
	const struct luge_range names = target->libc->names;
	const size_t size = names.end - names.start < MOST_NAMES ? names.end - names.start : 0;
	char *known = allocate(size + 1, 1);
	const struct luge_span text = luge_span_strings(library);
	const uint8_t *end = text.bytes + text.size;

	memory_read(target->memory, names.start, known, size);
	for (const uint8_t *at = text.bytes;
	     (at = memmem(at, (size_t)(end - at), mark, sizeof mark - 1));) {
		const char *version = (const char *)++at;

		if (!memmem(known, size, version, strlen(version) + 1))
			tracer_fail("its C library lacks %s, which this luge needs: use a luge "
				    "that was "
				    "built on the system of the process",
				    version);
	}
	free(known);
}

static void check_libc(const struct target *target, struct luge_span library)
{
	struct luge_binary binary;

	if (target->is_musl)
		tracer_fail("it runs on musl, where the runtime cannot be loaded late: link musl's "
			    "runtime into it, or preload that");
	if (luge_binary_parse(&binary, library.bytes, library.size) || binary.is_for_musl)
		tracer_fail(
			"it runs on glibc, and luge's runtime is not for that: use a luge that was "
			"built on the system of the process");
	check_versions(target, library);
}

static bool stat_inside(const struct target *target, const char *path, struct stat *status)
{
	char *inside = format_text("/proc/%d/root%s", (int)proc_living_thread(target->pid), path);
	const bool is_there = !lstat(inside, status);

	free(inside);
	return is_there;
}

struct library library_examine(const struct target *target, const char *path)
{
	struct stat own;
	struct stat inside;
	struct library library = { .path = realpath(path, NULL),
				   .bytes = map_file(path, &own),
				   .dlopen = images_find(&target->images, "dlopen").start,
				   .dlerror = images_find(&target->images, "dlerror").start };

	check_libc(target, library.bytes);
	if (!library.dlopen || !library.dlerror)
		tracer_fail("it has no dlopen, as on a glibc before 2.34: link it with "
			    "-ldl, " OR_USE_CONTROL);
	library.is_visible = library.path && strlen(library.path) < LOAN_SCRATCH_SIZE &&
			     stat_inside(target, library.path, &inside) &&
			     is_same_file(&inside, &own);
	if (!library.is_visible && !stat_inside(target, OWN_FOLDER, &inside))
		tracer_fail("it sees neither %s nor /proc: mount one of them for it", path);
	return library;
}

/* Global, so that libraries that come later find __gmon_start__ and announce themselves. */
static bool open_library(const struct library *library, struct loan *loan, const char *path,
			 char reason[REASON_SIZE])
{
	if (LOAN_CALL(loan, library->dlopen, loan_pass(loan, path, strlen(path) + 1),
		      RTLD_NOW | RTLD_GLOBAL))
		return true;
	memory_read_text(loan->target->memory, LOAN_CALL(loan, library->dlerror, 0), reason,
			 REASON_SIZE);
	return false;
}

/* Returns 0 or -errno. */
static int fill(const struct loan *loan, long inner_fd, struct luge_span bytes)
{
	char name[32];

	snprintf(name, sizeof name, "fd/%ld", inner_fd);

	const int fd = proc_open(loan->thread->tid, name, O_WRONLY);

	if (fd < 0)
		return -errno;
	errno = ENOSPC;

	const int error = write(fd, bytes.bytes, bytes.size) == (ssize_t)bytes.size ? 0 : -errno;

	close(fd);
	return error;
}

/* The dynamic linker remembers the path. One under /proc/self would be mistaken for whatever the
 * program opens by that name later, and would lead a debugger to a descriptor of its own. */
static bool open_copy(const struct library *library, struct loan *loan, char reason[REASON_SIZE])
{
	enum { LINK_SIZE = 64 };
	char link[LINK_SIZE] = "";
	char path[2 * LINK_SIZE];
	const uint64_t answer = loan_pass(loan, OWN_FOLDER, sizeof OWN_FOLDER) + LINK_SIZE;
	const long size = LOAN_SYSTEM_CALL(loan, SYS_readlinkat, (uint64_t)AT_FDCWD, loan->scratch,
					   answer, LINK_SIZE - 1);

	if (size < 0) {
		snprintf(reason, REASON_SIZE, "it does not see itself in /proc");
		return false;
	}
	memory_read(loan->target->memory, answer, link, (size_t)size);

	const long fd = LOAN_SYSTEM_CALL(
		loan, SYS_memfd_create,
		loan_pass(loan, LUGE_SHARED_LIBRARY, sizeof LUGE_SHARED_LIBRARY), MFD_CLOEXEC);
	const int error = fd < 0 ? (int)fd : fill(loan, fd, library->bytes);

	snprintf(path, sizeof path, "/proc/%s/fd/%ld", link, fd);
	snprintf(reason, REASON_SIZE, "%s", strerror(-error));

	const bool is_open = !error && open_library(library, loan, path, reason);

	if (fd >= 0)
		LOAN_SYSTEM_CALL(loan, SYS_close, (uint64_t)fd);
	return is_open;
}

/* A file that the process sees may still be closed to its user. */
void library_load(const struct library *library, struct loan *loan)
{
	char reason[REASON_SIZE];

	if (!(library->is_visible && open_library(library, loan, library->path, reason)) &&
	    !open_copy(library, loan, reason))
		tracer_fail("it cannot load the runtime (%s): link or preload that", reason);
}
