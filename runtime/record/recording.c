#include "runtime/record/recording.h"

#include "runtime/base/clock.h"
#include "runtime/base/contract.h"
#include "runtime/base/error.h"
#include "runtime/base/lock.h"
#include "runtime/store/cut_off.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct luge_recordings luge_recordings;

struct luge_recording *luge_recording_to_serve(void)
{
	for (size_t slot = LUGE_SLOTS; slot; slot--)
		if (luge_recordings.slots[slot - 1].is_open)
			return &luge_recordings.slots[slot - 1];
	return NULL;
}

struct luge_recording *luge_recording_acquire(void)
{
	LUGE_ASSERT(luge_is_guarded());
	luge_recordings.users++;
	return luge_recordings.active;
}

void luge_recording_release(void)
{
	luge_recordings.users--;
}

void luge_recordings_forked(void)
{
	luge_recordings.users = 0;
}

void luge_recordings_await_users(void)
{
	while (luge_recordings.users)
		usleep(50);
}

void luge_recording_activate(struct luge_recording *recording)
{
	LUGE_ASSERT(luge_lock_is_held());

	struct luge_recording *former = atomic_exchange(&luge_recordings.active, NULL);

	luge_recordings_await_users();

	const uint64_t now = luge_clock_ticks();

	if (former) {
		former->suspensions++;
		former->suspended_since = now;
	}
	if (recording) {
		recording->suspended_ticks +=
			recording->suspended_since ? now - recording->suspended_since : 0;
		/* The process's own `when` goes on while it is suspended. */
		if (!recording->suspended_since)
			recording->watched_since = now;
	}
	luge_new_generation();
	luge_recordings.active = recording;
}

void luge_recording_note(struct luge_recording *recording, enum luge_note_kind kind,
			 const char *text)
{
	const size_t size = strlen(text) + 1;
	const struct luge_note_chunk note = {
		.chunk = luge_file_chunk(&recording->file, LUGE_CHUNK_NOTE, sizeof note + size),
		.kind = kind,
	};

	(kind == LUGE_NOTE_WARNING ? luge_description_add : luge_description_add_in_passing)(
		&recording->description, &note, sizeof note, text, size);
}

static bool command_will_tell(const struct luge_recording *recording)
{
	return recording->slot == LUGE_SLOT_LIVE || recording->file.run_key;
}

void luge_recording_warn(struct luge_recording *recording, const char *format, ...)
{
	char text[640];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	if (recording)
		luge_recording_note(recording, LUGE_NOTE_WARNING, text);
	if (!recording || !command_will_tell(recording))
		luge_warn("%s", text);
}

/* The blocks are blank memory now. With a new serial each thread lets go of them at its next event,
 * fails to get others, and counts what it loses. The command cannot learn of this from the file. */
static void abandon(struct luge_recording *recording)
{
	if (atomic_exchange(&recording->is_abandoned, true))
		return;

	const enum luge_loss loss = luge_file_explain_cut_off(&recording->file);

	recording->serial = ++luge_recordings.last_serial;
	luge_new_generation();
	if (recording->slot == LUGE_SLOT_OWN)
		luge_warn("%s takes no more from process %u: %s; %s", recording->file.path,
			  luge_os_process_id(), luge_loss_text(loss),
			  recording->options.budget || recording->options.control
				  ? "recording begins again when it can"
				  : "with budget or control, recording would begin again");
}

void luge_recording_lose(struct luge_recording *recording, enum luge_loss loss)
{
	/* A write may fail because the file was cut short under it, before any fault says so.
	 * Relaxed: the load only saves that check once a loss is known. */
	if (!luge_file_obstacle(&recording->file) &&
	    !__atomic_load_n(&recording->file.header->loss, __ATOMIC_RELAXED))
		luge_file_check(&recording->file);

	const enum luge_loss obstacle = luge_file_obstacle(&recording->file);
	uint32_t none = LUGE_LOSS_NONE;

	if (obstacle == LUGE_LOSS_NO_PAGE) {
		abandon(recording);
		return;
	}
	loss = obstacle ? obstacle : loss;
	/* Relaxed: the exchange only picks which of the run's threads prints the warning. */
	if (__atomic_compare_exchange_n(&recording->file.header->loss, &none, loss, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
	    !command_will_tell(recording))
		luge_warn(recording->options.ring
				  ? "%s has less history than was asked for: %s; what is lost will "
				    "be counted"
				  : "%s takes no more: %s; what is lost will be counted",
			  recording->file.path, luge_loss_text(loss));
}
