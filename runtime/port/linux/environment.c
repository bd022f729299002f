#include "runtime/port/environment.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

/* The variables end just below the executable's name, at the top of the first stack. */
bool luge_os_is_initial_variable(const char *variable)
{
	enum { SLACK = 4096 };
	uintptr_t reach = SLACK;

	for (char **slot = environ; *slot; slot++)
		reach += strlen(*slot) + 1;
	return getauxval(AT_EXECFN) - (uintptr_t)variable <= reach;
}

/* glibc passes this array to main(), where a program may look behind it for the auxiliary
 * vector. */
void luge_os_set_environment(char **variables)
{
	char **tail = variables;

	while (*tail++)
		continue;
	for (unsigned long type = 1; type < LUGE_OS_ENVIRONMENT_TAIL / 2; type++) {
		errno = 0;

		const unsigned long entry[2] = { type, getauxval(type) };

		if (errno)
			continue;
		memcpy((void *)tail, entry, sizeof entry);
		tail += 2;
	}
	environ = variables;
}
