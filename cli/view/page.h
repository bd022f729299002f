/* The page of `luge view`: the files in page/, around the trace as JSON. */
#ifndef LUGE_CLI_VIEW_PAGE_H
#define LUGE_CLI_VIEW_PAGE_H

#include "cli/export/paths.h"
#include "cli/view/subject.h"

#include <stdio.h>

/* The flame graph starts out weighed by `weight`. The slices are those of `shown`: the subject's
 * own timeline, or for a server a coarse copy. It is made coarser if the page needs that. */
void page_write(FILE *out, struct subject *subject, struct timeline *shown, enum weight weight);

#endif
