#include "runtime/xray/message.h"

#include "runtime/base/error.h"

#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void luge_xray_say(const char *format, ...)
{
	char line[PATH_MAX + 128];
	size_t size = (size_t)snprintf(line, sizeof line, "==%d==", (int)getpid());
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + size, sizeof line - size, format, arguments);
	va_end(arguments);
	size = strlen(line);
	line[size] = '\n';
	luge_write_standard_error(line, size + 1);
}
