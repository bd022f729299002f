/* Where functions are defined, by a binary's DWARF. Without libdw, no binary has any. */
#ifndef LUGE_CLI_TRACE_SOURCE_H
#define LUGE_CLI_TRACE_SOURCE_H

#include <stdint.h>

/* NULL if the file has no debug information. */
struct source_reader *source_open(const char *path);

/* The file of the function that starts at `address`, or NULL. It lasts as long as the reader. */
const char *source_find(struct source_reader *reader, uint64_t address, unsigned *line);

/* Accepts NULL. */
void source_close(struct source_reader *reader);

#endif
