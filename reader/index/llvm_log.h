/* The basic and flight-recorder (FDR) logs of LLVM's XRay runtime. They are rewritten as luge
 * traces, so that one reader serves all. They hold no positions, so exits match by function. */
#ifndef LUGE_READER_INDEX_LLVM_LOG_H
#define LUGE_READER_INDEX_LLVM_LOG_H

#include "reader/index/loader.h"

#include <stdio.h>

/* Whether a file that starts with these 32 bytes is such a log, of any version. */
bool llvm_log_recognise(const uint8_t *start);

/* Returns a nameless trace file for the caller to close, with names from the loader's binary. */
FILE *llvm_log_convert(struct loader *loader, const struct trace_file *file);

#endif
