/* Unwind information for stubs, for when a signal arrives in one.
 *
 * A stub is described as a signal frame: its caller is the function itself, interrupted at the
 * instruction that the stub is standing in for, with every register as it is. So the function's own
 * information and exception table apply, and nothing has to be translated. */
#ifndef LUGE_CLI_DETOUR_UNWIND_H
#define LUGE_CLI_DETOUR_UNWIND_H

#include "cli/detour/buffer.h"
#include "patcher/sled.h"

/* Starts zeroed but for `cpu`. Addresses are those in the process. */
struct unwind {
	enum luge_cpu cpu;
	struct buffer descriptions;
	struct buffer rows; /* struct unwind_row */
	uint64_t reached;
};

/* One stretch of code is described at a time, in the order of its addresses. */
void unwind_begin(struct unwind *unwind, uint64_t start);
void unwind_stands_for(struct unwind *unwind, uint64_t from, uint64_t original);
/* From there on x86_64's stack has a word on it that the function's would not, or no longer has. */
void unwind_set_pushed(struct unwind *unwind, uint64_t from, bool is_pushed);
void unwind_end(struct unwind *unwind, uint64_t end);

/* Appends the table and the descriptions to `plan`, which will lie at `address`, and frees the
 * rest. Returns where the table is. */
uint32_t unwind_finish(struct unwind *unwind, struct buffer *plan, uint64_t address);

#endif
