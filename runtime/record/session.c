#include "runtime/record/session.h"

#include "common/new_trace.h"
#include "runtime/base/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/record/append.h"
#include "runtime/record/cost.h"
#include "runtime/record/feature.h"
#include "runtime/record/selection.h"
#include "runtime/record/switching.h"
#include "runtime/record/thread_info.h"
#include "runtime/record/writer.h"
#include "runtime/store/members.h"

#include <errno.h>
#include <luge.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

static int open_file(struct luge_recording *recording, int fd)
{
	struct luge_options *options = &recording->options;
	struct luge_file *file = &recording->file;
	const char *output = luge_options_output(options);
	char problem[LUGE_PROBLEM_SIZE];

	file->path[0] = '\0';
	file->run_id = options->run_id;
	file->run_key = options->run_key;
	if (fd < 0 && options->run_id) {
		snprintf(file->path, sizeof file->path, "%s", output);
		fd = luge_file_find(file);
		if (fd < 0)
			return luge_fail(fd, "cannot join the trace in '%.160s': %s", output,
					 fd == -ESTALE ? "other runs have replaced it"
						       : strerror(-fd));
	} else if (fd < 0) {
		struct luge_new_trace trace;
		const int error = luge_new_trace(&trace, output, getpid(), problem);

		if (error)
			return luge_fail(error, "%s", problem);
		memcpy(file->path, trace.path, sizeof file->path);
		fd = trace.fd;
	}

	const int error = luge_file_open(file, fd);

	return error ? luge_fail(error, "cannot map '%.160s': %s", output, strerror(-error)) : 0;
}

/* luge_new_trace() leaves max_size 0, and a recording's never is. */
static bool is_settled(const struct luge_file_header *header)
{
	return header->max_size;
}

/* The run's first process fills in the header. The others adopt its clock. */
static void settle_header(struct luge_recording *recording)
{
	struct luge_file_header *header = recording->file.header;
	const int fd = recording->file.descriptor.number;
	const bool is_shared = recording->options.run_id;

	if (is_shared)
		flock(fd, LOCK_EX);
	if (!is_settled(header)) {
		const struct luge_clock_pair now = luge_clock_pair();

		header->clock_source = luge_clock.source;
		header->start_unix_ns += now.ns - header->start.ns;
		header->start = now;
		header->flags = recording->file_flags;
		header->max_size = recording->options.max_size;
	} else if (is_shared && header->clock_source != luge_clock.source) {
		luge_clock_adopt(header->clock_source == LUGE_CLOCK_COUNTER ? LUGE_CLOCK_COUNTER
									    : LUGE_CLOCK_MONOTONIC);
	}
	if (is_shared)
		flock(fd, LOCK_UN);
}

/* Relaxed, as are the other counters in the file. */
static void count_as_begun(struct luge_recording *recording)
{
	recording->has_ended = false;
	__atomic_fetch_add(&recording->file.run->begun, 1, __ATOMIC_RELAXED);
}

void luge_session_set_ended(struct luge_recording *recording, bool has_ended)
{
	struct luge_directory *directory = luge_description_directory(&recording->description);

	if (atomic_exchange(&recording->has_ended, has_ended) == has_ended)
		return;
	__atomic_fetch_add(&recording->file.run->ended, has_ended ? 1 : -1U, __ATOMIC_RELAXED);
	if (directory)
		luge_member_set_state(directory, has_ended ? LUGE_LEAVING : LUGE_RUNNING);
}

static void announce(struct luge_recording *recording)
{
	const enum luge_loss loss =
		luge_description_add_in_passing(&recording->description, NULL, 0, NULL, 0);

	if (loss)
		luge_recording_lose(recording, loss);
}

/* Switches the sleds over to the recording that they are to serve. None is active meanwhile, so
 * none gets events from sleds that were patched for another. */
static int change_active(void)
{
	struct luge_recording *next = luge_recording_to_serve();

	if (next == luge_recordings.active)
		return 0;
	luge_recording_activate(NULL);

	const int error = luge_switch_all();

	luge_recording_activate(next);
	LUGE_TELL_FEATURES(active_changed, next);
	return error;
}

void luge_session_add_module(struct luge_module *module)
{
	struct luge_recording *active = luge_recordings.active;

	for (size_t slot = 0; module->unit.count && slot < LUGE_SLOTS; slot++)
		if (luge_recordings.slots[slot].is_open)
			luge_select_module(&luge_recordings.slots[slot], module);
	if (active && luge_switch_functions(module, 0, module->unit.count))
		luge_recording_warn(active, "%s", luge_error());
}

struct change {
	struct luge_recording *recording;
	int error;
};

static void close_recording(void *context)
{
	struct change *change = context;
	struct luge_recording *recording = change->recording;

	recording->is_open = false;

	const bool was_active = luge_recordings.active == recording;
	/* A suspended recording's `when` still has its sleds on, and may be reporting a call. */
	const int error = was_active ? change_active() : luge_switch_all();

	change->error = change->error ? change->error : error;
	if (!was_active)
		luge_recordings_await_users();
	luge_writers_detach(recording);
	luge_session_set_ended(recording, true);
	luge_description_close(&recording->description);
	luge_file_close(&recording->file);
}

static void note_event_cost(struct luge_recording *recording)
{
	const struct luge_event_costs costs = luge_event_costs(recording->sink);

	recording->file.header->event_cost_ps =
		recording->options.resolution_ns ? costs.coarse_ps : costs.exact_ps;
}

static void open_recording(void *context)
{
	struct change *change = context;
	struct luge_recording *recording = change->recording;

	LUGE_TELL_FEATURES(find_sleds, recording);
	for (struct luge_module *module = NULL; (module = luge_module_next(module));)
		luge_select_module(recording, module);
	announce(recording);
	LUGE_TELL_FEATURES(recording_starting, recording);
	recording->watched_since = UINT64_MAX;
	recording->is_open = true;
	change->error = change_active();
	if (change->error) {
		luge_recording_note(recording, LUGE_NOTE_WARNING, luge_error());
		close_recording(change);
		return;
	}
	if (luge_module_next(NULL) && !recording->file.header->event_cost_ps)
		note_event_cost(recording);
	luge_recording_note(recording, LUGE_NOTE_STARTED, "");
}

int luge_session_start(struct luge_recording *recording, int fd)
{
	LUGE_ASSERT(luge_lock_is_held() && !recording->is_open);

	struct change change = { recording, open_file(recording, fd) };

	if (change.error)
		return change.error;
	luge_threads_start();
	recording->slot = (enum luge_slot)(recording - luge_recordings.slots);
	recording->serial = ++luge_recordings.last_serial;
	recording->is_abandoned = false;
	recording->is_inherited = false;
	recording->suspended_ticks = recording->suspended_since = 0;
	memset(recording->matched, 0, sizeof recording->matched);
	if (recording->capture_sets[1])
		memset(recording->capture_sets, 0, sizeof recording->capture_sets);
	recording->sink = &luge_block_sink;
	recording->file_flags = recording->options.ring ? LUGE_FILE_RING : 0;
	LUGE_TELL_FEATURES(configure, recording);
	settle_header(recording);
	count_as_begun(recording);
	recording->lacks_names = false;
	luge_description_open(&recording->description, &recording->file, &recording->options);
	luge_modules_hold(NULL, open_recording, &change);
	return change.error;
}

static void write_missing_names(void *recording)
{
	luge_selection_write_missing_names(recording);
}

void luge_session_catch_up(struct luge_recording *recording)
{
	if (recording->is_open && recording->lacks_names && luge_os_may(LUGE_CALLS_SET_UP))
		luge_modules_hold(NULL, write_missing_names, recording);
}

void luge_session_exiting(struct luge_recording *recording)
{
	if (!recording->is_open)
		return;
	luge_session_catch_up(recording);
	luge_thread_info_note_alive(recording);
	luge_selection_review(recording);
	luge_recording_note(recording, LUGE_NOTE_ENDED, "");
	luge_session_set_ended(recording, true);
}

int luge_session_stop(struct luge_recording *recording)
{
	struct change change = { recording, 0 };

	luge_session_exiting(recording);
	luge_modules_hold(NULL, close_recording, &change);
	return change.error;
}

/* Each child would otherwise map for itself the parts of the table that its siblings have added. */
void luge_session_forking(struct luge_recording *recording)
{
	struct luge_directory *directory = luge_description_directory(&recording->description);

	if (!directory)
		return;
	luge_member_expect_child(directory);
	luge_table_is_mapped(&directory->tables[LUGE_TABLE_SEGMENTS]);
}

void luge_session_forked(struct luge_recording *recording)
{
	if (!recording->is_open)
		return;
	recording->serial = ++luge_recordings.last_serial;
	recording->is_inherited = true;
	count_as_begun(recording);
	luge_description_forked(&recording->description, luge_module_id_limit());
	announce(recording);
}
