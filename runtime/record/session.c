#include "runtime/record/session.h"

#include "common/new_trace.h"
#include "runtime/clock.h"
#include "runtime/engine.h"
#include "runtime/error.h"
#include "runtime/modes/cost.h"
#include "runtime/record/selection.h"
#include "runtime/switching.h"
#include "runtime/thread.h"

#include <errno.h>
#include <luge.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { HOST_SIZE = 256, COMMAND_SIZE = 32768, NS_BETWEEN_KEPT_CALLS = 1000000000 };

static _Atomic uint64_t last_serial;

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

static uint32_t flags_for(const struct luge_options *options)
{
	return (options->ring ? LUGE_FILE_RING : 0) | (options->profile ? LUGE_FILE_PROFILE : 0) |
	       (options->alloc ? LUGE_FILE_ALLOC : 0) | (options->budget ? LUGE_FILE_BUDGET : 0);
}

/* The run's first process settles the clock, and the others take that one. */
static void settle_header(struct luge_recording *recording)
{
	struct luge_file_header *header = recording->file.header;
	const int fd = recording->file.descriptor.number;
	const bool is_shared = recording->options.run_id;

	if (is_shared)
		flock(fd, LOCK_EX);
	if (!header->max_size) {
		const struct luge_clock_pair now = luge_clock_pair();

		header->clock_source = luge_clock_source;
		header->start_unix_ns += now.ns - header->start.ns;
		header->start = now;
		header->flags = flags_for(&recording->options);
		header->max_size = recording->options.max_size;
	} else if (is_shared && header->clock_source != luge_clock_source) {
		luge_clock_adopt(header->clock_source == LUGE_CLOCK_COUNTER ? LUGE_CLOCK_COUNTER
									    : LUGE_CLOCK_MONOTONIC);
	}
	if (is_shared)
		flock(fd, LOCK_UN);
}

/* The buffer is static, as this runs only under the engine's lock or alone after a fork. */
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

static void set_triggers(struct luge_recording *recording)
{
	const struct luge_options *options = &recording->options;
	const double ticks_per_ns = luge_clock_ticks_per_ns();
	size_t trigger = 0;

	for (uint32_t i = 0; i < options->pattern_count; i++)
		if (options->patterns[i].option == LUGE_OPTION_WHEN)
			recording->trigger_ticks[++trigger] =
				(uint64_t)((double)options->patterns[i].slower_than_ns *
					   ticks_per_ns);
	recording->trigger_interval = (uint64_t)(NS_BETWEEN_KEPT_CALLS * ticks_per_ns);
	recording->trigger_debt = 0;
}

bool luge_session_hook_calls(void)
{
	const struct luge_recording *recording = luge_recording_active;
	const bool wants_allocations = recording && recording->options.alloc;

	if (recording)
		luge_os_hook_calls();
	return luge_os_hook_allocations(wants_allocations) || !wants_allocations;
}

/* No recording is active meanwhile, so none gets events from the sleds of another. */
static int switch_to_foremost(void)
{
	struct luge_recording *foremost = luge_recording_foremost();

	if (foremost == luge_recording_active)
		return 0;
	luge_recording_activate(NULL);

	const int error = luge_switch_all();

	luge_recording_activate(foremost);
	if (!luge_session_hook_calls())
		luge_recording_warn(foremost, "allocations are not recorded: that needs a "
					      "dynamically linked program on Linux");
	return error;
}

static void image_loaded(struct luge_module *module)
{
	struct luge_recording *active = luge_recording_active;

	for (size_t slot = 0; module->unit.count && slot < LUGE_SLOTS; slot++)
		if (luge_recordings[slot].is_open)
			luge_select_module(&luge_recordings[slot], module);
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

	const int error = switch_to_foremost();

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
	set_triggers(recording);
	recording->is_open = true;
	change->error = switch_to_foremost();
	if (change->error) {
		luge_recording_note(recording, LUGE_NOTE_WARNING, luge_error());
		close_recording(change);
		return;
	}
	if (luge_module_next(NULL) && !recording->file.header->event_cost_ps)
		recording->file.header->event_cost_ps = luge_event_cost_ps(&recording->options);
	luge_recording_note(recording, LUGE_NOTE_STARTED, "");
}

int luge_session_start(struct luge_recording *recording, int fd)
{
	static struct luge_module_listener listener;
	struct change change = { recording, open_file(recording, fd) };

	if (change.error)
		return change.error;
	if (!listener.loaded) {
		listener.loaded = image_loaded;
		luge_modules_listen(&listener);
		luge_threads_init();
	}
	recording->slot = (enum luge_slot)(recording - luge_recordings);
	recording->serial = ++last_serial;
	recording->is_inherited = false;
	recording->absent_ticks = recording->left_ticks = 0;
	memset(recording->matched, 0, sizeof recording->matched);
	settle_header(recording);
	describe_process(recording, 0);
	luge_modules_hold(NULL, open_recording, &change);
	return change.error;
}

void luge_session_exiting(struct luge_recording *recording)
{
	if (!recording->is_open)
		return;
	luge_threads_roll_call(recording);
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
	recording->serial = ++last_serial;
	recording->is_inherited = true;
	describe_process(recording, recording->file.process);
}
