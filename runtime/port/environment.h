/* Giving the process another array of variables, without the C library's allocator. */
#ifndef LUGE_RUNTIME_PORT_ENVIRONMENT_H
#define LUGE_RUNTIME_PORT_ENVIRONMENT_H

#include <stdbool.h>

enum { LUGE_OS_ENVIRONMENT_TAIL = 128 };

/* Whether `variable` is one of the strings that the kernel laid out at exec, which can be written
 * to. In doubt, false. */
bool luge_os_is_initial_variable(const char *variable);

/* `variables` is NULL-ended, lasts for good, and has LUGE_OS_ENVIRONMENT_TAIL zeroed slots after
 * the NULL. May change errno. */
void luge_os_set_environment(char **variables);

#endif
