/* The things that the page's numbers stand for: functions, call paths, threads and incidents. */
#ifndef LUGE_CLI_VIEW_CATALOGUE_H
#define LUGE_CLI_VIEW_CATALOGUE_H

#include "cli/view/subject.h"

#include <stdio.h>

/* Members of the page's JSON. Returns how many functions there was no room for. */
size_t write_catalogue(FILE *json, const struct subject *subject);

#endif
