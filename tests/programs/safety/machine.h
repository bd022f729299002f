/* The CPU's whole state. Each CPU's folder implements this, in machine.c and probe.S. */
#ifndef SAFETY_MACHINE_H
#define SAFETY_MACHINE_H

#include <stdbool.h>

/* Chooses the values that machine_probe() loads. Unless `wide`, the wide parts of the vector
 * registers and the x87 stack are left out of use, as they are in most programs. */
void machine_prepare(bool wide);

/* Fills every register and flag, calls `function`, which must touch none, and ends the program
 * with a message if one has changed. The flags vary with `round`. */
void machine_probe(void (*function)(void), unsigned round);

/* Overwrites all that the ABI lets a function overwrite. */
void machine_clobber(void);

#endif
