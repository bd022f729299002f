/* Globs on function names, the same in the runtime's filters and the command's selectors. */
#ifndef LUGE_COMMON_GLOB_H
#define LUGE_COMMON_GLOB_H

#include <stdbool.h>

/* `*`, `?`, `[a-z]`, `[!a-z]` and `\` work as in the shell. A demangled name matches whole, and
 * also without its parameters, return type and template arguments: `ns::parse` matches
 * `int ns::parse<char>(char const*)`. Allocates nothing and ignores the locale. */
bool luge_glob_matches_name(const char *glob, const char *name);

/* The same for the last parts of a glob and of a path. A file also matches without the numbers at
 * its end, and without `.so`: `libz` matches `/lib/libz.so.1`, and `python3` matches `python3.11`.
 */
bool luge_glob_matches_file(const char *glob, const char *path);

#endif
