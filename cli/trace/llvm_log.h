/* The basic and flight-recorder (FDR) logs of LLVM's XRay runtime. They are rewritten as luge
 * traces, so that one reader serves all. They hold no positions, so exits match by function. */
#ifndef LUGE_CLI_TRACE_LLVM_LOG_H
#define LUGE_CLI_TRACE_LLVM_LOG_H

#include "cli/trace/private.h"

/* Whether a file that starts with these 32 bytes is such a log, of any version. */
bool llvm_log_recognise(const uint8_t *header);

/* Returns a nameless trace file, with names from --binary. If it sets `*error`, which the caller
 * frees, the file is of no use. */
FILE *llvm_log_convert(struct trace *trace, const struct trace_file *file, char **error);

#endif
