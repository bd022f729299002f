#include "cli/core/message.h"

#include "cli/core/terminal.h"
#include "cli/core/utf8.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((format(printf, 1, 0))) static void say(const char *format, va_list arguments)
{
	char text[4096];
	char visible[VISIBLE_SIZE(sizeof text)];

	vsnprintf(text, sizeof text, format, arguments);
	text_make_visible(visible, text, strlen(text));
	progress_clear();
	fprintf(stderr, "luge: %s\n", visible);
}

void remark(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
}

void fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit(EXIT_FAILED);
}

void fail_usage(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	say(format, arguments);
	va_end(arguments);
	exit(EXIT_USAGE);
}
