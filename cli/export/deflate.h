/* Compression, where the build has zlib. The readers of every export also do without. */
#ifndef LUGE_CLI_EXPORT_DEFLATE_H
#define LUGE_CLI_EXPORT_DEFLATE_H

#include "cli/export/protobuf.h"

#include <stdbool.h>

enum wrapping { WRAP_ZLIB, WRAP_GZIP };

/* Adds `plain`, compressed, to `out`. Returns false, and adds nothing, in a build without zlib. */
bool buffer_deflate(struct buffer *out, const struct buffer *plain, enum wrapping wrapping);

#endif
