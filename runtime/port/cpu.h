/* What each CPU provides, in its folder. Its cpu_port.h adds, inline:
 *
 *   luge_cpu_counter()              the counter that the trampolines read
 *   luge_cpu_tail_is_taken(frame)   for a sled with LUGE_TAG_CONDITIONAL
 *   LUGE_POSITION_BIAS              a position is the stack pointer at a sled, less this
 *   luge_cpu_argument(frame, n)     at an entry, of the LUGE_ARGUMENT_REGISTERS; from 0
 *   luge_cpu_stack_arguments(frame) at an entry, where the others begin
 *   luge_cpu_result(frame, n)       at an exit, either of two registers
 *   luge_cpu_call_target(address)   where the direct call that returns there went, or 0
 *
 * A trampoline saves only the general registers. So the C that it calls, sled code, must not touch
 * a vector or floating-point register, nor call the C library, but through luge_cpu_call_*(). Sled
 * code stands in files named NAME_sled.c, and in the inline functions that those use. */
#ifndef LUGE_RUNTIME_PORT_CPU_H
#define LUGE_RUNTIME_PORT_CPU_H

#include "cpu_port.h"

/* Once, before any sled is patched or any function below is called. */
void luge_cpu_init(void);

/* Whether the CPU says that its counter runs at one rate in every state. */
bool luge_cpu_counter_is_steady(void);

/* Whether the CPU gets on with the program while it reads its counter. */
bool luge_cpu_counter_overlaps(void);

/* Any function of up to three word-sized parameters. */
typedef void luge_callee(void);

/* Calls it with every vector, mask and floating-point register kept. Takes up to 3 KiB of stack,
 * more with wide SVE or while SME's ZA is in use. The callee runs outside streaming mode. */
void luge_cpu_call_saving_all(uintptr_t a, uintptr_t b, uintptr_t c, luge_callee *callee);

/* The same at a function's entry or exit, where it can skip the state that is not in use. */
void luge_cpu_call_at_boundary(uintptr_t a, uintptr_t b, uintptr_t c, luge_callee *callee);

/* The low 64 bits of the eight registers that hold floating-point arguments. */
void luge_cpu_read_floats(uint64_t bits[8]);

/* luge_cpu_call_saving_all() on another stack. */
void luge_cpu_call_on_stack(void *argument, void (*work)(void *), void *stack_top);

#endif
