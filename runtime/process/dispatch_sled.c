#include "runtime/process/dispatch.h"

#include "runtime/features/capture/capture.h"
#include "runtime/features/profile/step.h"
#include "runtime/features/when/gate.h"
#include "runtime/record/append.h"
#include "runtime/xray/delivery.h"

__attribute__((noinline)) static void dispatch(uint32_t tag, const struct luge_sled_frame *frame,
					       uint64_t argument, uint32_t *refused)
{
	const uint32_t id = luge_tag_id(tag);
	const uint32_t position = (uint32_t)(uintptr_t)frame;
	const struct luge_module *module = luge_module_of(id);

	if (refused || luge_append_was_refused_at_zero())
		refused = luge_append_refused(tag, refused);
	if (!module || luge_os_local()->inside ||
	    (tag & LUGE_TAG_CONDITIONAL && !luge_cpu_tail_is_taken(frame)))
		return;

	const uint32_t index = id - module->unit.first_id;
	const struct luge_use *use = &module->uses[index];
	struct luge_recording *recording = luge_recordings.active;
	const uint8_t captures = recording && luge_use_records(use->recording[recording->slot])
					 ? use->captures[recording->slot]
					 : 0;
	const bool is_entry = (tag & 3) == LUGE_KIND_ENTRY;

	/* Values lie within their call. */
	if (captures && !is_entry)
		luge_capture_values(recording, captures, tag, frame);
	luge_record_event(recording, use, tag, position, argument, refused);
	if (captures && is_entry)
		luge_capture_values(recording, captures, tag, frame);
	if (use->is_wanted_by_api)
		luge_xray_deliver_call(module, index, tag, position, argument);
}

/* A plain event with no recording is kept apart from the rest, which needs many more registers. */
void luge_sled_event(uint32_t tag, const struct luge_sled_frame *frame, uint64_t argument,
		     uint32_t *refused)
{
	if (refused || tag & LUGE_TAG_TRAITS || luge_recordings.active ||
	    luge_own_recording()->is_open || luge_append_was_refused_at_zero()) {
		dispatch(tag, frame, argument, refused);
		return;
	}

	const struct luge_module *module = luge_module_of(tag >> 2);

	if (!module || luge_os_local()->inside)
		return;

	const uint32_t index = (tag >> 2) - module->unit.first_id;

	if (module->uses[index].is_wanted_by_api)
		luge_xray_deliver_call(module, index, tag, (uint32_t)(uintptr_t)frame, 0);
}

#define TREE_EVENT(name, kind, is_coarse)                                                        \
	__attribute__((flatten)) bool name(uint32_t tag, const struct luge_sled_frame *frame)    \
	{                                                                                        \
		return luge_profile_step(kind, tag >> 2, (uint32_t)(uintptr_t)frame, is_coarse); \
	}

TREE_EVENT(luge_tree_entry, LUGE_KIND_ENTRY, false)
TREE_EVENT(luge_tree_exit, LUGE_KIND_EXIT, false)
TREE_EVENT(luge_coarse_tree_entry, LUGE_KIND_ENTRY, true)
TREE_EVENT(luge_coarse_tree_exit, LUGE_KIND_EXIT, true)

static uint32_t stored_size(const void *bytes, size_t size)
{
	if (!bytes)
		return 0;
	return size < LUGE_MAX_PAYLOAD ? (uint32_t)size : LUGE_MAX_PAYLOAD;
}

void luge_custom_event(const void *bytes, size_t size, uintptr_t unused, uintptr_t caller)
{
	const uint32_t words[] = { stored_size(bytes, size) };

	(void)unused;
	luge_append_record(LUGE_RECORD_CUSTOM, words, 1, bytes, words[0]);
	luge_xray_deliver_event(LUGE_SLED_CUSTOM_EVENT, 0, bytes, size, caller);
}

void luge_typed_event(uint64_t type, const void *bytes, size_t size, uintptr_t caller)
{
	const uint32_t words[] = { (uint32_t)type, (uint32_t)(type >> 32),
				   stored_size(bytes, size) };

	luge_append_record(LUGE_RECORD_TYPED, words, 3, bytes, words[2]);
	luge_xray_deliver_event(LUGE_SLED_TYPED_EVENT, type, bytes, size, caller);
}
