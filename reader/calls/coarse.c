#include "reader/calls/coarse.h"

#include "common/format.h"

#include <stddef.h>

struct stretch_end coarse_stretch_end(const uint32_t *at, const uint32_t *limit, uint32_t top_id,
				      uint32_t sampled_id)
{
	const uint32_t sampled_entry = sampled_id << 2 | LUGE_KIND_ENTRY;
	const uint32_t *charge_at = top_id == sampled_id ? at : NULL;

	for (; at < limit && *at; at += luge_record_words(*at)) {
		const uint32_t type = luge_record_type(*at);

		if (*at & 3 && at[1] == LUGE_TIME_COARSE) {
			if (*at == sampled_entry && !charge_at)
				charge_at = at + LUGE_ENTRY_WORDS;
		} else if (!(*at & 3) &&
			   (luge_record_is_tick_or_wake(type) || type == LUGE_RECORD_EPOCH)) {
			break;
		} else if (*at & 3 || luge_record_is_reading(type)) {
			return (struct stretch_end){ charge_at, at };
		}
	}
	return (struct stretch_end){ 0 };
}
