/* Works out how the functions of a file without sleds can be traced. */
#ifndef LUGE_CLI_DETOUR_ANALYSIS_H
#define LUGE_CLI_DETOUR_ANALYSIS_H

#include "cli/detour/code.h"
#include "reader/symbols/binary_file.h"

struct analysis {
	char *name;    /* the last part of its path */
	char *refusal; /* NULL, or why none of it can be traced: it goes on from the name */
	struct binary_file file;
	struct code code;
	size_t counts[DOUBT_KINDS]; /* of functions; those without a doubt are traced */
	struct luge_symbol *symbols;
	size_t symbol_count;
	char *symbol_names;
};

/* Reads the file at `path`. `known_as` is its path where it is in use, beside which any debug file
 * lies. */
struct analysis *analysis_make(const char *path, const char *known_as);
void analysis_free(struct analysis *analysis);

/* What the function has, such as "no room for a jump". */
const char *doubt_text(enum doubt doubt);

/* Such as "12 of its 15 functions; skipped: 3 for no room for a jump". The caller frees it. */
char *analysis_describe(const struct analysis *analysis);

#endif
