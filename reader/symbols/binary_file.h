/* An executable or library on disk, with its functions by address. */
#ifndef LUGE_READER_SYMBOLS_BINARY_FILE_H
#define LUGE_READER_SYMBOLS_BINARY_FILE_H

#include "patcher/binary/binary.h"
#include "reader/base/error.h"

struct binary_file {
	const char *path;
	struct luge_span mapping; /* set even if the file turned out to be no binary */
	struct luge_binary binary;
	struct luge_symbol *functions; /* by address, one for each: a global name before a local */
	size_t function_count;
	size_t capacity;
	struct mini_debug *mini_debug; /* holds the names that came from .gnu_debugdata */
	void *sled_rows;               /* of a map that had to be rewritten */
	bool lacks_memory;             /* that is why it could not be opened */
};

/* Returns NULL, or what is wrong. Close the file either way. */
const char *binary_file_open(struct binary_file *file, const char *path);
void binary_file_close(struct binary_file *file);

/* Adds the functions of .gnu_debugdata, which the runtime does not see. Call it once at most. */
void binary_file_add_mini_debug(struct binary_file *file);

/* The function that starts at `address`, or NULL. */
const struct luge_symbol *binary_file_function(const struct binary_file *file, uint64_t address);

/* Such as "arm64 macOS". */
const char *binary_file_platform(const struct binary_file *file);

/* Whether `text` stands anywhere in the file, or in a part of it. */
bool binary_file_holds(const struct binary_file *file, const char *text);
bool span_holds(struct luge_span span, const char *text);

/* Returns false, with `*error` set, if the sled map is of a version that cannot be read. */
bool binary_file_check_map(const struct binary_file *file, struct read_error *error);

#endif
