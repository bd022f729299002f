/* The way in through LUGE_OPTIONS. */
#ifndef LUGE_RUNTIME_ENVIRONMENT_H
#define LUGE_RUNTIME_ENVIRONMENT_H

/* Does what the variable asks, if it is set. Whatever goes wrong is a warning. */
void luge_start_from_environment(void);

#endif
