/* The formats of `luge export`. Each writes the selected part of a trace, and returns false if that
 * holds nothing. */
#ifndef LUGE_CLI_EXPORT_EXPORT_H
#define LUGE_CLI_EXPORT_EXPORT_H

#include "cli/core/buffer.h"
#include "cli/export/paths.h"

#include <stdio.h>

/* Call by call. */
bool export_chrome(FILE *out, struct input *input);
bool export_perfetto(FILE *out, struct input *input);
bool export_speedscope(FILE *out, struct input *input);
bool export_xray(FILE *out, struct input *input);

/* Added up by call path. */
void export_flamegraph(FILE *out, const struct paths *paths, enum weight weight);
void export_folded(FILE *out, const struct paths *paths, enum weight weight);
void export_pprof(FILE *out, const struct paths *paths, enum weight weight);
void export_speedscope_paths(FILE *out, const struct paths *paths, enum weight weight);

/* An uncompressed profile for a server: wall and CPU time, and not the command line, which may hold
 * secrets. */
struct buffer pprof_of_window(const struct paths *paths, uint64_t start_ns, uint64_t duration_ns);

#endif
