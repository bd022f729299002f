/* The page of `luge view`: the files in page/, around the trace as JSON. */
#ifndef LUGE_CLI_VIEW_PAGE_H
#define LUGE_CLI_VIEW_PAGE_H

#include "cli/export/paths.h"

#include <stdio.h>

/* The flame graph starts out weighed by `weight`. Returns false, having written nothing, if the
 * selection holds no call. */
bool page_write(FILE *out, struct input *input, enum weight weight);

#endif
