#include "runtime/event/dispatch.h"

#include "runtime/event/append.h"
#include "runtime/event/profile.h"
#include "runtime/thread.h"

struct luge_handlers luge_handlers;

static void record(struct luge_recording *recording, unsigned use, uint32_t tag, uint32_t position,
		   uint64_t argument, uint32_t *abandoned)
{
	const unsigned trigger = use >> LUGE_USE_TRIGGER_SHIFT;
	const bool is_entry = (tag & 3) == LUGE_KIND_ENTRY;
	const uint32_t head = tag & ~LUGE_TAG_TRAITS;

	if (recording->options.profile) {
		luge_profile_event(recording, head, position);
		return;
	}
	if (trigger && !is_entry)
		luge_watch_exit(recording, trigger, head >> 2, position);
	luge_append_event(recording, tag, position, argument, abandoned);
	if (trigger && is_entry)
		luge_watch_entry(head >> 2, position);
}

/* Acquire, paired with the store that installs a handler: it sees what was set up for it. */
static luge_callee *installed(luge_callee *_Atomic *handler)
{
	return atomic_load_explicit(handler, memory_order_acquire);
}

static void call_handler(int32_t packed_id, uint32_t tag, uint64_t argument)
{
	const bool has_argument = tag & LUGE_TAG_ARGUMENT;
	const unsigned kind = has_argument ? LUGE_SLED_ENTRY_ARGUMENT : (tag & 3) - 1;
	luge_callee *handler = has_argument ? installed(&luge_handlers.argument) : NULL;
	volatile int *error = luge_os_errno();

	if (!handler && !(handler = installed(&luge_handlers.plain)))
		return;

	const int saved = *error;

	luge_cpu_call_at_boundary((uintptr_t)packed_id, kind, argument, handler);
	*error = saved;
}

void luge_sled_event(uint32_t tag, const struct luge_sled_frame *frame, uint64_t argument,
		     uint32_t *abandoned)
{
	const uint32_t id = (tag & ~LUGE_TAG_TRAITS) >> 2;
	const struct luge_module *module = luge_module_of(id);

	if (!module || luge_os_local()->inside ||
	    (tag & LUGE_TAG_CONDITIONAL && !luge_cpu_tail_is_taken(frame)))
		return;

	const uint32_t index = id - module->unit.first_id;
	const struct luge_use *use = &module->uses[index];
	struct luge_recording *recording = luge_recording_active;

	if (recording && luge_use_records(use->recording[recording->slot]))
		record(recording, use->recording[recording->slot], tag, (uint32_t)(uintptr_t)frame,
		       argument, abandoned);
	if (use->handler)
		call_handler((int32_t)((uint32_t)module->object << 24 | (index + 1)), tag,
			     argument);
}

static void call_event_handler(luge_callee *handler, uintptr_t a, uintptr_t b, uintptr_t c)
{
	if (!handler || luge_os_local()->inside)
		return;

	const int saved = *luge_os_errno();

	luge_cpu_call_saving_all(a, b, c, handler);
	*luge_os_errno() = saved;
}

static uint32_t stored_size(const void *bytes, size_t size)
{
	if (!bytes)
		return 0;
	return size < LUGE_MAX_PAYLOAD ? (uint32_t)size : LUGE_MAX_PAYLOAD;
}

void luge_custom_event(const void *bytes, size_t size)
{
	const uint32_t words[] = { stored_size(bytes, size) };

	luge_append_record(LUGE_RECORD_CUSTOM, words, 1, bytes, words[0]);
	call_event_handler(installed(&luge_handlers.custom), (uintptr_t)bytes, size, 0);
}

void luge_typed_event(uint64_t type, const void *bytes, size_t size)
{
	const uint32_t words[] = { (uint32_t)type, (uint32_t)(type >> 32),
				   stored_size(bytes, size) };

	luge_append_record(LUGE_RECORD_TYPED, words, 3, bytes, words[2]);
	call_event_handler(installed(&luge_handlers.typed), type, (uintptr_t)bytes, size);
}
