#ifndef LUGE_CLI_INSPECT_CLOCK_SOURCE_H
#define LUGE_CLI_INSPECT_CLOCK_SOURCE_H

/* What keeps the runtime from reading the CPU's counter on this machine, and what to do about it.
 * NULL if nothing is known to. One implementation for each OS. */
const char *clock_source_obstacle(void);

#endif
