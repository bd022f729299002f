/* Small helpers for files and their paths. */
#ifndef LUGE_READER_BASE_FILES_H
#define LUGE_READER_BASE_FILES_H

#include <stddef.h>
#include <stdint.h>

/* Fills `buffer`, with zeros where the file ends or fails. Threads can share the descriptor. */
void read_at(int descriptor, uint64_t offset, void *buffer, size_t size);

/* What follows the last slash. */
const char *base_name(const char *path);

#endif
