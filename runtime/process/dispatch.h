/* Where the trampolines call C: it hands each event to whoever wants it. All is sled code. */
#ifndef LUGE_RUNTIME_PROCESS_DISPATCH_H
#define LUGE_RUNTIME_PROCESS_DISPATCH_H

#include "runtime/port/cpu.h"

#include <stddef.h>

/* The frame's address is the event's position. `refused` is the record that a fast trampoline
 * reserved and could not use, or NULL. */
void luge_sled_event(uint32_t tag, const struct luge_sled_frame *frame, uint64_t argument,
		     uint32_t *refused);

/* For the routes that lead straight to a call tree. Returns false if the event is not the usual
 * one, and must go to luge_sled_event(). */
typedef bool luge_tree_event(uint32_t tag, const struct luge_sled_frame *frame);
luge_tree_event luge_tree_entry, luge_tree_exit, luge_coarse_tree_entry, luge_coarse_tree_exit;

/* `caller` is the return address into the sled. A custom event has no third operand. */
void luge_custom_event(const void *bytes, size_t size, uintptr_t unused, uintptr_t caller);
void luge_typed_event(uint64_t type, const void *bytes, size_t size, uintptr_t caller);

#endif
