/* The way in through LUGE_OPTIONS. */
#ifndef LUGE_RUNTIME_PROCESS_ENVIRONMENT_H
#define LUGE_RUNTIME_PROCESS_ENVIRONMENT_H

#include <stdbool.h>

/* Whether the variable has a value that can be trusted. The runtime need not be prepared. */
bool luge_environment_has_options(void);

/* Does what it asks. Whatever goes wrong is a warning. */
void luge_start_from_environment(void);

#endif
