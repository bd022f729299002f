/* A log file in one of LLVM's formats. All of this must be quiet. */
#ifndef LUGE_RUNTIME_XRAY_FILE_H
#define LUGE_RUNTIME_XRAY_FILE_H

#include "runtime/descriptor.h"
#include "runtime/xray/options.h"

#include <limits.h>
#include <stddef.h>

struct luge_xray_file {
	struct luge_descriptor descriptor;
	_Atomic bool has_failed;
	/* Absolute, where that can be known. */
	char path[PATH_MAX + LUGE_XRAY_TEXT + NAME_MAX];
};

/* Of the logs of xray-basic and xray-fdr. */
struct luge_xray_header {
	uint16_t version;
	uint16_t type;
	uint32_t flags;
	uint64_t ticks_per_second;
	uint64_t buffer_size;
	uint64_t unused;
};

struct luge_xray_header luge_xray_header(uint16_t version, uint16_t type, uint64_t buffer_size);

/* Names it as LLVM does, and says so as LLVM does. Needs the engine's lock. */
bool luge_xray_file_create(struct luge_xray_file *file);

/* In one piece, whatever other threads and processes append meanwhile. After a failure it warns,
 * cuts the file back to a whole number of `unit`s, or to before these bytes if that is 0, and takes
 * no more. Async-signal-safe, as is the next. */
bool luge_xray_file_append(struct luge_xray_file *file, const void *bytes, size_t size,
			   size_t unit);

void luge_xray_file_replace_header(struct luge_xray_file *file, struct luge_xray_header header);

#endif
