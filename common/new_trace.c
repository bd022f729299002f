#include "common/new_trace.h"

#include "common/clock.h"
#include "common/format.h"
#include "common/writer_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { MOST_LINKS = 16 };

uint64_t luge_random_id(void)
{
	uint64_t id = 0;

	if (getentropy(&id, sizeof id))
		id = luge_posix_clock_ns(CLOCK_REALTIME) * 0x9e3779b97f4a7c15 + (uint64_t)getpid();
	return id | 1;
}

bool luge_within_size_limit(uint64_t size)
{
	struct rlimit limit;

	return getrlimit(RLIMIT_FSIZE, &limit) || size <= limit.rlim_cur;
}

__attribute__((nonnull)) static int expand(char path[PATH_MAX], const char *pattern, pid_t pid)
{
	size_t used = 0;

	if (*pattern != '/') {
		if (getcwd(path, PATH_MAX - 1) != path)
			return -errno;
		used = strlen(path);
		path[used++] = '/';
	}
	for (; *pattern; pattern++) {
		char piece[256] = { *pattern };

		if (*pattern == '%' && pattern[1] && strchr("ph%", pattern[1])) {
			pattern++;
			if (*pattern == 'p')
				snprintf(piece, sizeof piece, "%d", (int)pid);
			else if (*pattern == 'h')
				gethostname(piece, sizeof piece - 1);
		}
		if (used + strlen(piece) + LUGE_SUFFIX_ROOM >= PATH_MAX)
			return -ENAMETOOLONG;
		used += (size_t)snprintf(path + used, PATH_MAX - used, "%s", piece);
	}
	return 0;
}

/* Replaces the link that is the first `size` bytes of the path by what it points to. */
static int splice_link(char path[PATH_MAX], size_t size, const char *link)
{
	char target[PATH_MAX];
	const ssize_t got = readlink(link, target, sizeof target);

	if (got <= 0)
		return -errno;

	const size_t kept = target[0] == '/' ? 0 : (size_t)(strrchr(link, '/') - link) + 1;
	const size_t rest = strlen(path + size) + 1;

	if (kept + (size_t)got + rest + LUGE_SUFFIX_ROOM > PATH_MAX)
		return -ENAMETOOLONG;
	memmove(path + kept + got, path + size, rest);
	memcpy(path + kept, target, (size_t)got);
	return 0;
}

static int resolve_links(char path[PATH_MAX], const char **cause)
{
	char prefix[PATH_MAX];
	struct stat status;
	int links = 0;

	for (size_t size = 0; path[size];) {
		size += 1 + strcspn(path + size + 1, "/");
		snprintf(prefix, sizeof prefix, "%.*s", (int)size, path);
		if (lstat(prefix, &status) || !S_ISLNK(status.st_mode))
			continue;
		if (status.st_uid != geteuid() && status.st_uid != 0) {
			*cause = "it leads through another user's symlink";
			return -EPERM;
		}

		const int error = ++links > MOST_LINKS ? -ELOOP : splice_link(path, size, prefix);

		if (error)
			return error;
		size = 0;
	}
	if (lstat(path, &status) || S_ISREG(status.st_mode))
		return 0;
	*cause = S_ISDIR(status.st_mode) ? "it is a directory" : "it is not a regular file";
	return S_ISDIR(status.st_mode) ? -EISDIR : -EINVAL;
}

static int write_header(const struct luge_new_trace *trace)
{
	const uint64_t now = luge_monotonic_ns();
	struct luge_file_start start = {
		.header = { .version = LUGE_FORMAT_APPENDED,
			    .header_size = sizeof start.header,
			    .run_id = trace->run_id,
			    .clock_source = LUGE_CLOCK_MONOTONIC,
			    .start = { now, now },
			    .start_unix_ns = luge_posix_clock_ns(CLOCK_REALTIME),
			    .end = sizeof start },
		.run.chunk = { .magic = LUGE_CHUNK_MAGIC,
			       .type = LUGE_CHUNK_RUN,
			       .size = sizeof start.run },
	};

	memcpy(start.header.magic, LUGE_MAGIC, sizeof start.header.magic);
	if (!luge_within_size_limit(sizeof start))
		return -EFBIG;

	const ssize_t written = pwrite(trace->fd, &start, sizeof start, 0);

	if (written < 0)
		return -errno;
	return written == sizeof start ? 0 : -ENOSPC;
}

static int create(struct luge_new_trace *trace)
{
	char fresh[PATH_MAX + LUGE_SUFFIX_ROOM];

	trace->run_id = luge_random_id();
	snprintf(fresh, sizeof fresh, "%s.%08" PRIx32, trace->path,
		 (uint32_t)(trace->run_id >> 32));
	trace->fd = open(fresh, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (trace->fd < 0)
		return -errno;

	/* In the place of a standard stream that was closed, it would get what is printed. */
	const int raised = trace->fd > STDERR_FILENO
				   ? -1
				   : fcntl(trace->fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

	if (raised >= 0) {
		close(trace->fd);
		trace->fd = raised;
	}
	luge_trace_lock(trace->fd);

	int error = write_header(trace);

	if (!error)
		error = luge_trace_name(trace->path, fresh, &trace->naming);
	if (error) {
		unlink(fresh);
		close(trace->fd);
	}
	return error;
}

void luge_new_trace_undo(const struct luge_new_trace *trace)
{
	luge_trace_unname(trace->path, trace->fd, &trace->naming);
}

int luge_new_trace(struct luge_new_trace *trace, const char *pattern, pid_t pid,
		   char problem[LUGE_PROBLEM_SIZE])
{
	const char *cause = NULL;
	int error = expand(trace->path, pattern, pid);

	if (!error)
		error = resolve_links(trace->path, &cause);
	if (!error)
		error = create(trace);
	if (error)
		snprintf(problem, LUGE_PROBLEM_SIZE, "cannot write the trace to '%.160s': %s",
			 pattern, cause ? cause : strerror(-error));
	return error;
}
