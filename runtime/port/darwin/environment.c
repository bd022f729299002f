#include "runtime/port/environment.h"

#include <crt_externs.h>
#include <stdint.h>
#include <string.h>

/* The variables follow the arguments, with a few bytes of padding at most. */
bool luge_os_is_initial_variable(const char *variable)
{
	char **arguments = *_NSGetArgv();
	uintptr_t reach = 0;

	if (!arguments || !*arguments)
		return false;
	for (char **slot = arguments; *slot; slot++)
		reach += strlen(*slot) + 1;
	for (char **slot = *_NSGetEnviron(); *slot; slot++)
		reach += strlen(*slot) + 1;
	/* A program's own string for argv[0] lies below the array, and the kernel's above it. */
	return (uintptr_t)*arguments > (uintptr_t)arguments &&
	       (uintptr_t)variable - (uintptr_t)*arguments < reach;
}

void luge_os_set_environment(char **variables)
{
	*_NSGetEnviron() = variables;
}
