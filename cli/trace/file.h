/* Finds the chunks of a trace file, trusting none of its sizes or numbers. */
#ifndef LUGE_CLI_TRACE_FILE_H
#define LUGE_CLI_TRACE_FILE_H

#include "cli/trace/private.h"

/* Adds the processes, threads and functions of trace.files[index], which has only its path so far.
 * Returns NULL, or why it cannot be read, which the caller frees. */
char *file_load(struct trace *trace, uint32_t index);

/* Fills `buffer`, with zeros where the file ends or fails. */
void file_read(const struct file_data *file, uint64_t offset, void *buffer, size_t size);

#endif
