/* The way of an event to the recordings, past `when` for a function that it names. Sled code. */
#ifndef LUGE_RUNTIME_FEATURES_WHEN_GATE_H
#define LUGE_RUNTIME_FEATURES_WHEN_GATE_H

#include "runtime/features/when/timing.h"

/* `active` may be NULL. The parameters after `use` are the sink's. */
static inline void luge_record_event(struct luge_recording *active, const struct luge_use *use,
				     uint32_t tag, uint32_t position, uint64_t argument,
				     uint32_t *refused)
{
	struct luge_recording *own = luge_own_recording();
	const unsigned wanted = active ? use->recording[active->slot] : 0;

	if (luge_use_trigger(wanted))
		luge_when_event(active, tag, position, argument, refused, luge_use_trigger(wanted));
	else if (luge_use_records(wanted))
		active->sink->take(active, tag | (wanted & LUGE_USE_COARSE ? LUGE_TAG_COARSE : 0),
				   position, argument, refused);

	const unsigned own_trigger = luge_use_trigger(use->recording[LUGE_SLOT_OWN]);

	/* The process's own `when` goes on while a live recording has its events. */
	if (own_trigger && own != active && own->is_open)
		luge_when_suspended_event(own, tag, position, own_trigger);
}

#endif
