/* A log file in one of LLVM's formats. All of this must be guarded. */
#ifndef LUGE_RUNTIME_XRAY_LOGS_FILE_H
#define LUGE_RUNTIME_XRAY_LOGS_FILE_H

#include "common/llvm_log.h"
#include "runtime/base/descriptor.h"
#include "runtime/xray/options.h"

#include <limits.h>
#include <stddef.h>

struct luge_xray_file {
	struct luge_descriptor descriptor;
	_Atomic bool has_failed;
	/* Absolute, where that can be known. */
	char path[PATH_MAX + LUGE_XRAY_TEXT + NAME_MAX];
};

/* With the counter's rate as it is known now. */
struct luge_llvm_header luge_xray_header(enum luge_llvm_log_type type);

/* Names it as LLVM does, and says so as LLVM does. Needs the runtime lock. */
bool luge_xray_file_create(struct luge_xray_file *file);

/* In one piece, whatever other threads and processes append meanwhile. After a failure it warns,
 * cuts the file back to a whole number of `unit`s, or to before these bytes if that is 0, and takes
 * no more. Async-signal-safe, as is the next. */
bool luge_xray_file_append(struct luge_xray_file *file, const void *bytes, size_t size,
			   size_t unit);

void luge_xray_file_replace_header(struct luge_xray_file *file, struct luge_llvm_header header);

#endif
