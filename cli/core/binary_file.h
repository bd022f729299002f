/* An executable or library on disk, with its functions by address. */
#ifndef LUGE_CLI_CORE_BINARY_FILE_H
#define LUGE_CLI_CORE_BINARY_FILE_H

#include "patcher/binary/binary.h"

struct binary_file {
	const char *path;
	struct luge_span mapping; /* there even if the file turned out to be no binary */
	struct luge_binary binary;
	struct luge_symbol *functions; /* by address, one for each: a global name before a local */
	size_t function_count;
	size_t capacity;
};

/* Returns NULL, or what is wrong. Close the file either way. */
const char *binary_file_open(struct binary_file *file, const char *path);
void binary_file_close(struct binary_file *file);

/* The function that starts at `address`, or NULL. */
const struct luge_symbol *binary_file_function(const struct binary_file *file, uint64_t address);

/* Such as "arm64 macOS". */
const char *binary_file_platform(const struct binary_file *file);

/* Whether `text` stands anywhere in the file, or in a part of it. */
bool binary_file_holds(const struct binary_file *file, const char *text);
bool span_holds(struct luge_span span, const char *text);

/* NULL, or why the sled map cannot be read, allocated. */
char *binary_file_map_problem(const struct binary_file *file);

#endif
