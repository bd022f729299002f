#include "runtime/event/dispatch.h"

#include "runtime/event/append.h"
#include "runtime/event/profile.h"
#include "runtime/thread.h"

enum { LONGEST_EVENT_SLED = 36 };

struct luge_handlers luge_handlers;
const struct luge_event_sleds *_Atomic luge_event_sleds;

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

	const uint64_t keep_since =
		trigger && !is_entry ? luge_watch_exit(recording, trigger, head >> 2, position) : 0;

	luge_append_event(recording, tag, position, argument, abandoned);
	if (keep_since)
		luge_watch_keep(keep_since);
	if (trigger && is_entry)
		luge_watch_entry(head >> 2, position);
}

/* Acquire, paired with the store that installs a handler: it sees what was set up for it. */
static luge_handler installed(_Atomic luge_handler *handler)
{
	return atomic_load_explicit(handler, memory_order_acquire);
}

static luge_bare_handler *bare(luge_handler handler)
{
	return (luge_bare_handler *)(handler - LUGE_HANDLER_IS_BARE);
}

/* `keeping_state` is one of the two ways out that cpu.h offers. */
__attribute__((noinline)) static void
call_program(uintptr_t a, uintptr_t b, uintptr_t c, luge_handler handler,
	     void (*keeping_state)(uintptr_t, uintptr_t, uintptr_t, luge_callee *))
{
	volatile int *error = luge_os_errno();
	const int saved = *error;

	if (handler & LUGE_HANDLER_IS_INTEGER)
		((void (*)(uintptr_t, uintptr_t, uintptr_t))(handler - LUGE_HANDLER_IS_INTEGER))(
			a, b, c);
	else
		keeping_state(a, b, c, (luge_callee *)handler);
	*error = saved;
}

__attribute__((always_inline)) static inline void call_handler(const struct luge_module *module,
							       uint32_t index, uint32_t tag,
							       const struct luge_sled_frame *frame,
							       uint64_t argument)
{
	const int32_t packed_id = (int32_t)((uint32_t)module->object << 24 | (index + 1));
	const bool has_argument = tag & LUGE_TAG_ARGUMENT;
	const unsigned kind = has_argument ? LUGE_SLED_ENTRY_ARGUMENT : (tag & 3) - 1;
	const luge_handler for_argument = has_argument ? installed(&luge_handlers.argument) : 0;
	const luge_handler handler = for_argument ? for_argument : installed(&luge_handlers.plain);

	if (handler & LUGE_HANDLER_IS_BARE)
		bare(handler)(kind + (for_argument ? LUGE_WITH_ARGUMENT : 0),
			      (uint32_t)(uintptr_t)frame, (uint32_t)packed_id, argument, NULL);
	else if (handler)
		call_program((uintptr_t)packed_id, kind, argument, handler,
			     luge_cpu_call_at_boundary);
}

__attribute__((noinline)) static void dispatch(uint32_t tag, const struct luge_sled_frame *frame,
					       uint64_t argument, uint32_t *abandoned)
{
	const uint32_t id = (tag & ~LUGE_TAG_TRAITS) >> 2;
	const struct luge_module *module = luge_module_of(id);

	if (abandoned || luge_append_was_refused_at_zero())
		abandoned = luge_append_refused(tag, abandoned);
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
		call_handler(module, index, tag, frame, argument);
}

/* The usual event of LLVM's API is kept apart from the rest, which needs many more registers. */
void luge_sled_event(uint32_t tag, const struct luge_sled_frame *frame, uint64_t argument,
		     uint32_t *abandoned)
{
	if (abandoned || tag & LUGE_TAG_TRAITS || luge_recording_active ||
	    luge_append_was_refused_at_zero()) {
		dispatch(tag, frame, argument, abandoned);
		return;
	}

	const struct luge_module *module = luge_module_of(tag >> 2);

	if (!module || luge_os_local()->inside)
		return;

	const uint32_t index = (tag >> 2) - module->unit.first_id;

	if (module->uses[index].handler)
		call_handler(module, index, tag, frame, 0);
}

/* A library that binds to trampolines of its own calls from those, and not from a sled. Any of its
 * functions may then be the source. */
static bool is_patched_for_handler(const struct luge_event_sleds *list, uintptr_t caller)
{
	const uintptr_t linked = caller - list->module->image.bias;
	uintptr_t nearest = UINTPTR_MAX;
	bool of_nearest = false;
	bool any = false;

	for (size_t i = 0; i < list->count; i++) {
		const bool is_patched = list->module->uses[list->sleds[i].function].handler;
		const uintptr_t distance = linked - list->sleds[i].address;

		if (distance && distance < nearest) {
			nearest = distance;
			of_nearest = is_patched;
		}
		any |= is_patched;
	}
	return nearest <= LONGEST_EVENT_SLED ? of_nearest : any;
}

/* Only a recording patches an event sled that LLVM's API has not asked for. */
static bool is_for_handler(uintptr_t caller)
{
	if (!luge_recordings[LUGE_SLOT_OWN].serial && !luge_recordings[LUGE_SLOT_LIVE].serial)
		return true;
	for (const struct luge_event_sleds *list = luge_event_sleds; list; list = list->next)
		if (list->module->is_loaded && luge_range_holds(list->module->image.span, caller))
			return is_patched_for_handler(list, caller);
	return false;
}

static void call_event_handler(enum luge_sled_kind kind, uint64_t type, const void *bytes,
			       size_t size, uintptr_t caller)
{
	const bool is_typed = kind == LUGE_SLED_TYPED_EVENT;
	const luge_handler handler =
		installed(is_typed ? &luge_handlers.typed : &luge_handlers.custom);

	if (!handler || luge_os_local()->inside || !is_for_handler(caller))
		return;
	if (handler & LUGE_HANDLER_IS_BARE) {
		bare(handler)(kind, (uint32_t)(uintptr_t)__builtin_frame_address(0),
			      size < UINT32_MAX ? (uint32_t)size : UINT32_MAX, type, bytes);
	} else if (is_typed) {
		call_program(type, (uintptr_t)bytes, size, handler, luge_cpu_call_saving_all);
	} else {
		call_program((uintptr_t)bytes, size, 0, handler, luge_cpu_call_saving_all);
	}
}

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
	call_event_handler(LUGE_SLED_CUSTOM_EVENT, 0, bytes, size, caller);
}

void luge_typed_event(uint64_t type, const void *bytes, size_t size, uintptr_t caller)
{
	const uint32_t words[] = { (uint32_t)type, (uint32_t)(type >> 32),
				   stored_size(bytes, size) };

	luge_append_record(LUGE_RECORD_TYPED, words, 3, bytes, words[2]);
	call_event_handler(LUGE_SLED_TYPED_EVENT, type, bytes, size, caller);
}
