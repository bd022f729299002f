/* The formats of `luge export`. Each writes the selected part of a trace, and returns false if that
 * holds nothing. */
#ifndef LUGE_CLI_EXPORT_EXPORT_H
#define LUGE_CLI_EXPORT_EXPORT_H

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

#endif
