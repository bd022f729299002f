/* Implemented for each OS. */
#ifndef LUGE_CLI_RECORD_MEMORY_FILE_H
#define LUGE_CLI_RECORD_MEMORY_FILE_H

#include <stddef.h>

/* The descriptor of a file with no name that holds these bytes, or -1. */
int memory_file_make(const void *bytes, size_t size);

#endif
