#include "reader/base/trap.h"

#include <stdarg.h>
#include <stdio.h>

bool trap_run(struct trap *trap, void (*work)(void *context), void *context,
	      struct read_error *error)
{
	trap->error = error;
	if (sigsetjmp(trap->jump, false))
		return false;
	work(context);
	return true;
}

void trap_raise(struct trap *trap, const struct read_error *error)
{
	if (trap->handler)
		trap->handler(error);
	*trap->error = *error;
	siglongjmp(trap->jump, 1);
}

void trap_fail(struct trap *trap, enum read_failure kind, const char *format, ...)
{
	struct read_error error = { .kind = kind };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(error.text, sizeof error.text, format, arguments);
	va_end(arguments);
	trap_raise(trap, &error);
}
