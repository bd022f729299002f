/* Nameless files in $TMPDIR, for what is too large for memory. A failure ends the program. */
#ifndef LUGE_CLI_CORE_SCRATCH_H
#define LUGE_CLI_CORE_SCRATCH_H

#include <stdio.h>

__attribute__((returns_nonnull)) FILE *scratch_open(void);

void scratch_write(FILE *file, const void *bytes, size_t size);

/* After this, what was written can be read through the descriptor. */
void scratch_flush(FILE *file);

#endif
