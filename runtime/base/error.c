#include "runtime/base/error.h"

#include "runtime/base/contract.h"
#include "runtime/base/descriptor.h"
#include "runtime/base/guard.h"
#include "runtime/port/export.h"

#include <errno.h>
#include <luge.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static _Thread_local char last_error[256];
static struct luge_descriptor standard_error;

LUGE_EXPORT const char *luge_error(void)
{
	return last_error;
}

int luge_fail(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(last_error, sizeof last_error, format, arguments);
	va_end(arguments);
	return error;
}

void luge_note_standard_error(void)
{
	luge_descriptor_watch(&standard_error, STDERR_FILENO);
}

static bool is_pending(int signal)
{
	sigset_t pending;

	return !sigpending(&pending) && sigismember(&pending, signal);
}

static void discard(int signal)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signal);
	if (is_pending(signal))
		sigwait(&only, &signal);
}

/* A write that fails can raise a signal which the program never asked for. */
void luge_write_standard_error(const char *text, size_t size)
{
	LUGE_ASSERT(luge_signals_are_blocked());
	if (!luge_os_may(LUGE_CALLS_STORE))
		return;

	const bool had_pipe = is_pending(SIGPIPE);
	const bool had_size = is_pending(SIGXFSZ);

	if (luge_descriptor_get(&standard_error) < 0 || write(STDERR_FILENO, text, size) >= 0)
		return;
	if (errno == EPIPE && !had_pipe)
		discard(SIGPIPE);
	else if (errno == EFBIG && !had_size)
		discard(SIGXFSZ);
}

void luge_warn(const char *format, ...)
{
	char line[640] = "luge: ";
	size_t size = strlen(line);
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(line + size, sizeof line - size - 1, format, arguments);
	va_end(arguments);
	for (; line[size]; size++)
		if ((unsigned char)line[size] < ' ' || line[size] == 0x7f)
			line[size] = '?';
	line[size++] = '\n';
	luge_write_standard_error(line, size);
}
