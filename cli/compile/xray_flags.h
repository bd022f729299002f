/* clang's flags for XRay, which gcc does not know. */
#ifndef LUGE_CLI_COMPILE_XRAY_FLAGS_H
#define LUGE_CLI_COMPILE_XRAY_FLAGS_H

#include "cli/core/words.h"

struct xray_flags {
	bool wants_sleds;
	bool ignores_loops;
	unsigned long threshold;
};

/* Reads those among `arguments`, and adds the other words to `rest`. A response file that has one
 * gives way to its words. A flag that needs clang's help stays, for gcc to refuse. */
struct xray_flags xray_flags_take(char *const *arguments, struct words *rest);

#endif
