/* What a reader of the page should know: the trace's warnings, and the limits that were reached. */
#ifndef LUGE_CLI_VIEW_NOTES_H
#define LUGE_CLI_VIEW_NOTES_H

#include "cli/view/subject.h"

#include <stdio.h>

/* The member "notes" of the page's JSON. */
void write_notes(FILE *json, const struct subject *subject, size_t functions_left_out);

#endif
