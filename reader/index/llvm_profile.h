/* The log of xray-profiling, from luge's runtime or LLVM's. It is rewritten as a `profile` trace.
 */
#ifndef LUGE_READER_INDEX_LLVM_PROFILE_H
#define LUGE_READER_INDEX_LLVM_PROFILE_H

#include "reader/index/loader.h"

#include <stdio.h>

/* Whether a file that starts with these 8 bytes is such a log, of any version. */
bool llvm_profile_recognise(const uint8_t *start);

/* Returns a nameless trace file for the caller to close, with names from the loader's binary. */
FILE *llvm_profile_convert(struct loader *loader, const struct trace_file *file);

#endif
