/* An output file that appears only when it is complete. One can be open at a time. */
#ifndef LUGE_CLI_CORE_OUTPUT_H
#define LUGE_CLI_CORE_OUTPUT_H

#include <stdio.h>

/* NULL or "-" is standard output; a device or pipe is written in place. If the program fails or is
 * interrupted before output_finish(), nothing is left and an older file stays as it was. */
__attribute__((returns_nonnull)) FILE *output_open(const char *path);

/* Closes the file and gives it its name. Ends the program if any write failed. */
void output_finish(FILE *out);

/* Ends the program if a write has failed: quietly if the reader of a pipe has gone. For long
 * outputs, which should not run on in vain. */
void output_check(FILE *out);

#endif
