/* `capture`: keeps chosen arguments and results of the functions that it names. Their sleds take
 * the general route, where C has every register. */
#ifndef LUGE_RUNTIME_FEATURES_CAPTURE_CAPTURE_H
#define LUGE_RUNTIME_FEATURES_CAPTURE_CAPTURE_H

#include "common/capture.h"
#include "runtime/port/cpu.h"
#include "runtime/record/feature.h"

extern const struct luge_feature luge_capture_feature;

/* Sled code. Appends the values that this entry or exit has for one of the recording's
 * `capture_sets`. */
void luge_capture_values(const struct luge_recording *recording, uint8_t set, uint32_t tag,
			 const struct luge_sled_frame *frame);

/* The rest is shared by this unit's two files. */

/* A recording's options, parsed. An event that is late to see the recording end may find them half
 * replaced, so whatever they hold must be safe to act on. */
struct luge_capture_plan {
	uint32_t ends[LUGE_MAX_CAPTURES]; /* of each capture's values */
	struct luge_capture_value values[LUGE_MAX_VALUES];
};

extern struct luge_capture_plan luge_capture_plans[LUGE_SLOTS]
	__attribute__((visibility("hidden")));

#endif
