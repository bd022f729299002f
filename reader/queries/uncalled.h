/* What the binaries on this machine say of a function that has no call in a trace. */
#ifndef LUGE_READER_QUERIES_UNCALLED_H
#define LUGE_READER_QUERIES_UNCALLED_H

#include "reader/calls/walker.h"

/* Each text is NULL unless it holds of some function that matches. */
struct uncalled {
	const char *inlined_into; /* the name of one function */
	const char *sledless_in;  /* the name of a module */
	bool lacks_dwarf;         /* some module has none, so inlining cannot be ruled out */
};

/* `binary` is as in trace_files. Returns NULL, with `*error` set, on failure. */
struct uncalled *uncalled_inspect(struct walker *walker, const char *glob, const char *binary,
				  struct read_error *error);

/* Accepts NULL. */
void uncalled_free(struct uncalled *uncalled);

#endif
