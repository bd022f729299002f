#include "runtime/record/recording.h"

#include "runtime/clock.h"
#include "runtime/engine.h"
#include "runtime/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct luge_recording luge_recordings[LUGE_SLOTS];
struct luge_recording *_Atomic luge_recording_active;

/* Sequentially consistent, with luge_recording_active: either a user sees that the recording has
 * gone, or whoever took it away sees the user. */
static _Atomic unsigned users;

struct luge_recording *luge_recording_foremost(void)
{
	for (size_t slot = LUGE_SLOTS; slot; slot--)
		if (luge_recordings[slot - 1].is_open)
			return &luge_recordings[slot - 1];
	return NULL;
}

struct luge_recording *luge_recording_acquire(void)
{
	users++;
	return luge_recording_active;
}

void luge_recording_release(void)
{
	users--;
}

void luge_recording_forget_users(void)
{
	users = 0;
}

void luge_recording_activate(struct luge_recording *recording)
{
	struct luge_recording *former = atomic_exchange(&luge_recording_active, NULL);

	while (users)
		usleep(50);

	const uint64_t now = luge_clock_ticks();

	if (former) {
		former->absences++;
		former->left_ticks = now;
	}
	if (recording) {
		recording->absent_ticks += recording->left_ticks ? now - recording->left_ticks : 0;
		recording->watched_since = now;
	}
	luge_engine_new_generation();
	luge_recording_active = recording;
}

void luge_recording_note(struct luge_recording *recording, enum luge_note_kind kind,
			 const char *text)
{
	const size_t size = strlen(text) + 1;
	const struct luge_note_chunk note = {
		.chunk = luge_file_chunk(&recording->file, LUGE_CHUNK_NOTE, sizeof note + size),
		.kind = kind,
	};

	luge_file_append(&recording->file, &note, sizeof note, text, size);
}

static bool command_will_tell(const struct luge_recording *recording)
{
	return recording->slot == LUGE_SLOT_LIVE || recording->file.run_key;
}

void luge_recording_warn(struct luge_recording *recording, const char *format, ...)
{
	char text[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof text, format, arguments);
	va_end(arguments);
	if (recording)
		luge_recording_note(recording, LUGE_NOTE_WARNING, text);
	if (!recording || !command_will_tell(recording))
		luge_warn("%s", text);
}

void luge_recording_lose(struct luge_recording *recording, enum luge_loss loss)
{
	uint32_t none = LUGE_LOSS_NONE;

	/* Relaxed: it only picks the one process that speaks. */
	if (__atomic_compare_exchange_n(&recording->file.header->loss, &none, loss, false,
					__ATOMIC_RELAXED, __ATOMIC_RELAXED) &&
	    !command_will_tell(recording))
		luge_warn("%s takes no more: %s; what is lost will be counted",
			  recording->file.path, luge_loss_text(loss));
}
