/* The last step: choosing the instructions that move into stubs.
 *
 * Wherever the code that stays can reach one that has moved, there is a door: a jump to its copy.
 * On arm64 that takes the place of one instruction. On x86_64 it takes five bytes, so the
 * neighbours move too, and the branches to them are turned to the stub. No return address leads
 * into a stub: a call stays where it is. If one is at the entry or too near it, the door is itself
 * a call that ends where that one did, and the stub goes on to the callee with that return address.
 */
#ifndef LUGE_CLI_DETOUR_WINDOWS_H
#define LUGE_CLI_DETOUR_WINDOWS_H

#include "cli/detour/code.h"

enum { X86_64_JUMP_SIZE = 5, X86_64_SHORT_JUMP_SIZE = 2 };

/* Sets MARK_MOVED and lists the hops, or doubts the function. */
void windows_choose(struct code *code);

bool windows_has_door(const struct code *code, const struct insn *insn);

/* That call, or NULL. */
const struct insn *windows_entry_call(const struct region *head);

/* The hop that the door at `insn` goes through, or NULL. */
const struct hop *windows_hop_from(const struct code *code, const struct insn *insn);

#endif
