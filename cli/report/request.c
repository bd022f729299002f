#include "cli/report/request.h"

#include "cli/core/message.h"
#include "cli/input/empty.h"
#include "cli/input/uncalled.h"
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
	if (has_function(input->trace, glob))
		return;
	if (input->trace->function_count == FIRST_REAL_FUNCTION)
		explain_empty(input);
	explain_uncalled(input, glob);
	exit(EXIT_FAILED);
}
