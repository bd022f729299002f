/* The parser of XRAY_OPTIONS stays inside text that has no NUL, and ends every string. */
#include "runtime/xray/options.c" /* NOLINT(bugprone-suspicious-include): the runtime has no sanitizer */

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct span input;

static void check_inside(struct luge_xray_parser *parser, const char *text, size_t size)
{
	(void)parser;
	if (text < input.start || size > input.size - (size_t)(text - input.start))
		abort();
}

static void check_item(struct luge_xray_parser *parser, const char *item, size_t size,
		       const char *why)
{
	check_inside(parser, item, size);
	if (!size || !*why)
		abort();
}

static void check_string(struct luge_xray_parser *parser, const char *text, bool must_exist)
{
	(void)parser;
	(void)must_exist;
	if (!memchr(text, '\0', LUGE_XRAY_TEXT))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct luge_xray_options options = luge_xray_default_flags;
	struct luge_xray_parser parser = { &options, 0, check_item, check_inside, check_string };

	input = (struct span){ (const char *)data, size };
	for (; parser.scope <= LUGE_XRAY_GENERAL; parser.scope++)
		luge_xray_parse(&parser, input.start, size);
	check_string(&parser, options.mode, true);
	check_string(&parser, options.logfile_base, true);
	return 0;
}
