/* On x86_64 clang drops the jump of an indirect tail call that has both a sled and the check of
 * -fsanitize=kcfi, and the code runs on into whatever follows. */
#ifndef LUGE_CLI_COMPILE_KCFI_H
#define LUGE_CLI_COMPILE_KCFI_H

#include "cli/core/words.h"

/* `command` is clang with the flags for sleds. If it would do that with `arguments`, adds to
 * `after` the flag that prevents it. Ends with a message if a source file insists on a tail call.
 */
void kcfi_avoid_tail_calls(const struct words *command, char *const *arguments,
			   struct words *after);

#endif
