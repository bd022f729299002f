/* <luge.h>, but for luge_error(). */
#include "common/clock.h"
#include "common/new_trace.h"
#include "runtime/base/clock.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/features/snapshot/snapshot.h"
#include "runtime/port/export.h"
#include "runtime/process/lifecycle.h"
#include "runtime/record/append.h"
#include "runtime/record/feature.h"
#include "runtime/record/selection.h"
#include "runtime/record/session.h"

#include <errno.h>
#include <luge.h>
#include <luge_xray.h>
#include <unistd.h>

/* A program that links the archive for <luge.h> gets <luge_xray.h> with it, since the libraries
 * that it loads may look for those functions in it. */
__attribute__((used)) static void (*const links_xray_api)(void) = __xray_init;

static int not_recording(void)
{
	return luge_fail(-ENOENT, "nothing is being recorded");
}

struct job {
	int (*work)(const void *argument);
	const void *argument;
	bool needs_lock;
	bool excludes_snapshots;
};

/* Does it, and keeps its time from being charged to the caller. */
static int run(struct job job)
{
	struct luge_guard guard;
	struct luge_lock_hold hold;
	int result = luge_prepare();

	if (result)
		return result;
	if (!luge_os_may(LUGE_CALLS_SET_UP))
		return luge_fail(
			-EPERM,
			"the program's seccomp filter refuses the system calls that this takes");

	const uint64_t since = luge_clock_ticks();

	if (job.excludes_snapshots)
		luge_snapshots_exclude(&guard);
	if (job.needs_lock)
		luge_lock(&hold);
	result = job.work(job.argument);
	if (job.needs_lock)
		luge_unlock(&hold);
	if (job.excludes_snapshots)
		luge_snapshots_allow(&guard);
	luge_features_update_threads(NULL);
	luge_append_pause(since);
	return result;
}

static int with_lock(int (*work)(const void *argument), const void *argument)
{
	return run((struct job){ work, argument, .needs_lock = true });
}

static int start(const void *options)
{
	struct luge_recording *own = luge_own_recording();
	char problem[LUGE_PROBLEM_SIZE];

	if (own->is_open)
		return luge_fail(-EALREADY, "already recording, to %.200s", own->file.path);
	luge_options_init(&own->options);
	if (!luge_options_parse(&own->options, options ? options : "", problem))
		return luge_fail(-EINVAL, "%s", problem);
	return luge_session_start(own, -1);
}

LUGE_EXPORT int luge_start(const char *options)
{
	return with_lock(start, options);
}

static int stop(const void *unused)
{
	struct luge_recording *own = luge_own_recording();

	(void)unused;
	return own->is_open ? luge_session_stop(own) : not_recording();
}

LUGE_EXPORT int luge_stop(void)
{
	return run((struct job){ stop, NULL, .needs_lock = true, .excludes_snapshots = true });
}

struct selection {
	const char *glob;
	bool wanted;
	int result;
};

static void select_held(void *context)
{
	struct selection *selection = context;

	selection->result =
		luge_select_glob(luge_own_recording(), selection->glob, selection->wanted);
}

static int change_selection(const void *argument)
{
	struct selection selection = *(const struct selection *)argument;

	if (!selection.glob)
		return luge_fail(-EINVAL, "the glob is NULL");
	if (!luge_own_recording()->is_open)
		return not_recording();
	luge_modules_hold(NULL, select_held, &selection);
	return selection.result;
}

LUGE_EXPORT int luge_patch(const char *glob)
{
	return with_lock(change_selection, &(struct selection){ .glob = glob, .wanted = true });
}

LUGE_EXPORT int luge_unpatch(const char *glob)
{
	return with_lock(change_selection, &(struct selection){ .glob = glob });
}

struct snapshot {
	const char *path;
	uint64_t since;
};

static int save(const void *argument)
{
	const struct snapshot *snapshot = argument;
	char problem[LUGE_PROBLEM_SIZE];
	struct luge_new_trace trace;
	int error = snapshot->path && *snapshot->path
			    ? luge_snapshot_check()
			    : luge_fail(-EINVAL, "the snapshot has no path");

	if (error)
		return error;
	error = luge_new_trace(&trace, snapshot->path, getpid(), problem);
	if (error)
		return luge_fail(error, "%s", problem);
	return luge_snapshot_write(trace.fd, snapshot->since);
}

LUGE_EXPORT int luge_snapshot(const char *path, uint64_t since)
{
	return run((struct job){ save, &(struct snapshot){ path, since },
				 .excludes_snapshots = true });
}

LUGE_EXPORT uint64_t luge_now(void)
{
	return luge_monotonic_ns();
}

LUGE_EXPORT int luge_mark(const char *text)
{
	uint32_t size = 0;

	if (!text)
		return luge_fail(-EINVAL, "the mark is NULL");
	if (!luge_recordings.active)
		return 0;
	while (size < LUGE_MAX_PAYLOAD && text[size])
		size++;
	luge_append_record(LUGE_RECORD_MARK, &size, 1, text, size);
	return 0;
}
