#include "cli/report/request.h"

#include "cli/core/message.h"
#include "cli/input/empty.h"
#include "common/nearest.h"

#include <stdlib.h>
#include <string.h>

size_t request_limit(const char *value)
{
	if (!*value || value[strspn(value, "0123456789")])
		fail_usage("-n needs a whole number, not '%s'", value);

	const size_t limit = strtoull(value, NULL, 10);

	return limit ? limit : SIZE_MAX;
}

size_t place_in(const char *const *words, const char *word)
{
	size_t place = 0;

	while (words[place] && strcmp(words[place], word) != 0)
		place++;
	return place;
}

void request_choice(const char *flag, const char *value, const char *const *choices)
{
	struct luge_nearest nearest = { .typed = value };

	for (; *choices; choices++) {
		if (!strcmp(value, *choices))
			return;
		luge_nearest_offer(&nearest, *choices);
	}
	fail_usage("--%s cannot be '%s' here; did you mean '%s'?", flag, value,
		   nearest.best ? nearest.best : "");
}

void request_function(const struct input *input, const char *glob)
{
	const struct trace *trace = input->trace;
	struct luge_nearest nearest = { .typed = glob };

	for (uint32_t function = FIRST_REAL_FUNCTION; function < trace->function_count; function++)
		if (function_matches(trace, function, glob))
			return;
	for (uint32_t function = FIRST_REAL_FUNCTION; function < trace->function_count; function++)
		luge_nearest_offer(&nearest, function_name(trace, function));
	if (nearest.best)
		fail("no function matches '%s'; did you mean '%s'?", glob, nearest.best);
	explain_empty(input);
	fail("no function matches '%s'", glob);
}
