/* <luge.h>, but for luge_error(). */
#include "common/new_trace.h"
#include "runtime/clock.h"
#include "runtime/engine.h"
#include "runtime/error.h"
#include "runtime/event/append.h"
#include "runtime/export.h"
#include "runtime/life.h"
#include "runtime/modes/snapshot.h"
#include "runtime/record/selection.h"
#include "runtime/record/session.h"

#include <errno.h>
#include <luge.h>
#include <unistd.h>

static struct luge_recording *const own = &luge_recordings[LUGE_SLOT_OWN];

static int not_recording(void)
{
	return luge_fail(-ENOENT, "nothing is being recorded");
}

/* Runs `work` under the engine's lock, and keeps its time from being charged to the caller. */
static int with_engine(int (*work)(const void *argument), const void *argument)
{
	struct luge_engine_hold hold;
	int result = luge_engine_prepare();

	if (result)
		return result;

	const uint64_t since = luge_clock_ticks();

	luge_find_demangler();
	luge_engine_enter(&hold);
	result = work(argument);
	luge_engine_leave(&hold);
	luge_life_update_services();
	luge_append_pause(since);
	return result;
}

static int start(const void *options)
{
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
	return with_engine(start, options);
}

static int stop(const void *unused)
{
	(void)unused;
	return own->is_open ? luge_session_stop(own) : not_recording();
}

LUGE_EXPORT int luge_stop(void)
{
	return with_engine(stop, NULL);
}

struct selection {
	const char *glob;
	bool wanted;
	int result;
};

static void select_held(void *context)
{
	struct selection *selection = context;

	selection->result = luge_select_glob(own, selection->glob, selection->wanted);
}

static int change_selection(const void *argument)
{
	struct selection selection = *(const struct selection *)argument;

	if (!selection.glob)
		return luge_fail(-EINVAL, "the glob is NULL");
	if (!own->is_open)
		return not_recording();
	luge_modules_hold(NULL, select_held, &selection);
	return selection.result;
}

LUGE_EXPORT int luge_patch(const char *glob)
{
	return with_engine(change_selection, &(struct selection){ .glob = glob, .wanted = true });
}

LUGE_EXPORT int luge_unpatch(const char *glob)
{
	return with_engine(change_selection, &(struct selection){ .glob = glob });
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
	return with_engine(save, &(struct snapshot){ path, since });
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
	if (!luge_recording_active)
		return 0;
	while (size < LUGE_MAX_PAYLOAD && text[size])
		size++;
	luge_append_record(LUGE_RECORD_MARK, &size, 1, text, size);
	return 0;
}
