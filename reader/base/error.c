#include "reader/base/error.h"

#include <stdarg.h>
#include <stdio.h>

void read_error_set(struct read_error *error, enum read_failure kind, const char *format, ...)
{
	va_list arguments;

	error->kind = kind;
	va_start(arguments, format);
	vsnprintf(error->text, sizeof error->text, format, arguments);
	va_end(arguments);
}
