/* What each CPU provides, in its folder. Its cpu_port.h adds, inline:
 *
 *   luge_cpu_counter()              the counter that the trampolines read
 *   luge_cpu_tail_is_taken(frame)   for a sled with LUGE_TAG_CONDITIONAL
 *   LUGE_POSITION_BIAS              a position is the stack pointer at a sled, less this
 *
 * Between a sled and luge_cpu_call_*(), C must not touch a vector or floating-point register, nor
 * call the C library. The files that run there are compiled to keep to that. */
#ifndef LUGE_RUNTIME_CPU_H
#define LUGE_RUNTIME_CPU_H

#include "cpu_port.h"
#include "patcher/route.h"

/* Once, before any sled is patched or any function below is called. */
void luge_cpu_init(void);

/* Readies the trampolines for a struct luge_local at `local_offset` from the thread pointer.
 * Returns 0 or -errno. */
int luge_cpu_link(intptr_t local_offset, struct luge_targets *trampolines);

/* Whether the CPU says that its counter runs at one rate in every state. */
bool luge_cpu_counter_is_steady(void);

/* Any function of up to three word-sized parameters. */
typedef void luge_callee(void);

/* Calls it with every vector, mask and floating-point register kept. Takes up to 3 KiB of stack,
 * more with wide SVE. */
void luge_cpu_call_saving_all(uintptr_t a, uintptr_t b, uintptr_t c, luge_callee *callee);

/* The same at a function's entry or exit, where it can skip the state that is not in use. */
void luge_cpu_call_at_boundary(uintptr_t a, uintptr_t b, uintptr_t c, luge_callee *callee);

/* luge_cpu_call_saving_all() on another stack. */
void luge_cpu_call_on_stack(void *argument, void (*work)(void *), void *stack_top);

/* A function with patched sleds and nothing else, for timing the fast route. */
void luge_cpu_probe(void);

#endif
