/* A store in place of files. */
#ifndef LUGE_CLI_INPUT_STORED_H
#define LUGE_CLI_INPUT_STORED_H

#include "cli/store/selection.h"

#include <stdio.h>

/* Starts zeroed. */
struct stored {
	const char *url; /* NULL if files are read */
	struct store_selection selection;
	/* Once it has been fetched. */
	FILE *trace;
	char *title;
	bool lacks_waits;
};

/* `from` and `to` are as typed, or NULL. Ends the program on a failure. */
void stored_fetch(struct stored *stored, const char *from, const char *to);

void stored_free(struct stored *stored);

#endif
