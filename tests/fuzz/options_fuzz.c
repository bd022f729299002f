/* Whatever the option parser accepts must come back unchanged from its own text. */
#include "common/glob.h"
#include "common/options.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct luge_options options;
	static char first[LUGE_OPTIONS_TEXT];
	static char second[LUGE_OPTIONS_TEXT];
	char problem[LUGE_PROBLEM_SIZE];
	char *text = strndup((const char *)data, size);

	luge_options_init(&options);
	luge_options_parse(&options, text, problem);
	if (options.pattern_count > 1)
		luge_glob_matches_name(options.pool + options.patterns[0].glob,
				       options.pool + options.patterns[1].glob);
	free(text);
	if (!luge_options_format(&options, true, first, sizeof first))
		return 0;
	luge_options_init(&options);
	if (!luge_options_parse(&options, first, problem) ||
	    !luge_options_format(&options, true, second, sizeof second) ||
	    strcmp(first, second) != 0)
		abort();
	return 0;
}
