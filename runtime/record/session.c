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

#include <errno.h>
#include <luge.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { HOST_SIZE = 256, COMMAND_SIZE = 32768 };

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

/* The buffer is static, as this runs only under the runtime lock or alone after a fork. */
static void describe_process(struct luge_recording *recording, uint32_t forked_from)
{
	static char text[HOST_SIZE + LUGE_OPTIONS_TEXT + COMMAND_SIZE];
	struct luge_file *file = &recording->file;
	size_t size = 0;

	text[0] = text[HOST_SIZE - 1] = '\0';
	gethostname(text, HOST_SIZE - 1);
	size += strlen(text) + 1;
	luge_options_format(&recording->options, false, text + size, LUGE_OPTIONS_TEXT);
	size += strlen(text + size) + 1;
	size += luge_os_command_line(text + size, COMMAND_SIZE);
	file->process = luge_file_new_serial(file);

	const struct luge_process_chunk head = {
		.chunk = luge_file_chunk(file, LUGE_CHUNK_PROCESS, sizeof head + size),
		.pid = (uint32_t)getpid(),
		.parent_pid = (uint32_t)getppid(),
		.forked_from = forked_from,
		.inherited_ids = forked_from ? luge_module_id_limit() : 0,
	};
	const enum luge_loss loss = luge_file_append(file, &head, sizeof head, text, size);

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

	const int error = change_active();

	change->error = change->error ? change->error : error;
	luge_writers_detach(recording);
	luge_file_close(&recording->file);
}

static void open_recording(void *context)
{
	struct change *change = context;
	struct luge_recording *recording = change->recording;

	for (struct luge_module *module = NULL; (module = luge_module_next(module));)
		luge_select_module(recording, module);
	LUGE_TELL_FEATURES(recording_starting, recording);
	recording->is_open = true;
	change->error = change_active();
	if (change->error) {
		luge_recording_note(recording, LUGE_NOTE_WARNING, luge_error());
		close_recording(change);
		return;
	}
	if (luge_module_next(NULL) && !recording->file.header->event_cost_ps)
		recording->file.header->event_cost_ps = luge_event_cost_ps(recording->sink);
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
	recording->is_inherited = false;
	recording->suspended_ticks = recording->suspended_since = 0;
	memset(recording->matched, 0, sizeof recording->matched);
	recording->sink = &luge_block_sink;
	recording->file_flags = recording->options.ring ? LUGE_FILE_RING : 0;
	LUGE_TELL_FEATURES(configure, recording);
	settle_header(recording);
	describe_process(recording, 0);
	luge_modules_hold(NULL, open_recording, &change);
	return change.error;
}

void luge_session_exiting(struct luge_recording *recording)
{
	if (!recording->is_open)
		return;
	luge_thread_info_note_alive(recording);
	luge_selection_review(recording);
	luge_recording_note(recording, LUGE_NOTE_ENDED, "");
}

int luge_session_stop(struct luge_recording *recording)
{
	struct change change = { recording, 0 };

	luge_session_exiting(recording);
	luge_modules_hold(NULL, close_recording, &change);
	return change.error;
}

void luge_session_forked(struct luge_recording *recording)
{
	if (!recording->is_open)
		return;
	recording->serial = ++luge_recordings.last_serial;
	recording->is_inherited = true;
	describe_process(recording, recording->file.process);
}
