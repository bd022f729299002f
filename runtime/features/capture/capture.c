#include "runtime/features/capture/capture.h"

struct luge_capture_plan luge_capture_plans[LUGE_SLOTS];

/* Setting the options has checked the values, and counted them. */
static void configure(struct luge_recording *recording)
{
	const struct luge_options *options = &recording->options;
	struct luge_capture_plan *plan = &luge_capture_plans[recording->slot];
	uint32_t captures = 0;
	uint32_t values = 0;

	for (uint32_t i = 0; i < options->pattern_count; i++) {
		struct luge_capture_reader reader = { options->pool + options->patterns[i].values,
						      0 };

		if (options->patterns[i].option != LUGE_OPTION_CAPTURE)
			continue;
		luge_capture_find_floats(&reader);
		for (struct luge_text text; (text = luge_capture_next(&reader)).size;) {
			struct luge_capture_value value;

			luge_capture_parse(text, reader.floats, &value);
			plan->values[values++] = value;
		}
		plan->ends[captures++] = values;
	}
}

const struct luge_feature luge_capture_feature = { .configure = configure };
