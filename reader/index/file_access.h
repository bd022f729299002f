/* Descriptors for reading blocks. A trace of many files does not keep them all open. */
#ifndef LUGE_READER_INDEX_FILE_ACCESS_H
#define LUGE_READER_INDEX_FILE_ACCESS_H

#include "reader/base/pool.h"
#include "reader/index/stream.h"

/* Holds the file that it last had to open. pool_free() closes that. */
struct file_access {
	struct pool *pool;
	const struct trace_file *file;
	int descriptor;
};

struct file_access *file_access_create(struct pool *pool);

/* Good until the next call. Fails through the pool's trap if the file has gone. */
int file_access_descriptor(struct file_access *access, const struct trace_file *file,
			   const struct block *block);

#endif
