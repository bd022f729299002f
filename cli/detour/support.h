/* Code that is no part of the program proper, and that luge leaves alone. */
#ifndef LUGE_CLI_DETOUR_SUPPORT_H
#define LUGE_CLI_DETOUR_SUPPORT_H

#include "cli/detour/code.h"

/* NULL, or why nothing in the file may be patched. `code` needs only its binary and sections. The
 * text goes on from the file's name. */
const char *support_refusal(const struct code *code, const char *file_name, bool has_symbols);

/* Sets `is_support` for start-up code, the sanitizers and luge's own runtime. */
void support_mark(const struct code *code);

#endif
