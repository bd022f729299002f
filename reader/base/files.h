/* Small helpers for files. */
#ifndef LUGE_READER_BASE_FILES_H
#define LUGE_READER_BASE_FILES_H

#include <stddef.h>
#include <stdint.h>

/* Fills `buffer`, with zeros where the file ends or fails. Threads can share the descriptor. */
void read_at(int descriptor, uint64_t offset, void *buffer, size_t size);

#endif
