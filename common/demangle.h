/* Symbols as their source spells them. The runtime's filters and the command's reports both come
 * here, so a glob means the same to each. */
#ifndef LUGE_COMMON_DEMANGLE_H
#define LUGE_COMMON_DEMANGLE_H

#include "common/cxx/demangle.h"

/* Back references let a short symbol stand for a name of any length. */
enum { LUGE_LONGEST_NAME = 64 << 10 };

/* About a megabyte, of which most names touch a few pages. Needs no initialising. */
struct luge_demangler {
	char name[LUGE_LONGEST_NAME + 1];
	char stem[LUGE_LONGEST_NAME + 1]; /* a clone's symbol without its suffix */
	struct luge_cxx_memory cxx;
};

/* False if luge_demangle() would certainly return the symbol itself. */
bool luge_may_be_mangled(const char *symbol);

/* Returns a C++ name with its parameters, a Rust path without hashes or the name of the function
 * that gcc has cloned, good until the demangler's next use, or else `symbol`. Allocates nothing;
 * its time and its stack are bounded. */
const char *luge_demangle(struct luge_demangler *demangler, const char *symbol);

#endif
