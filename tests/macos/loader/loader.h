/* A loader that runs Mach-O programs on Linux, for the tests:  loader PROGRAM [ARGUMENT...]
 *
 * It stands in for dyld and libSystem, and copies the rules of macOS that luge has to live with.
 * It shows that formats, calling conventions and luge's own logic are right, and nothing of what a
 * real kernel allows. LOADER_REFUSES lists what else it is to refuse:
 *
 *   remap   vm_remap fails
 *   copy    VM_PROT_COPY fails
 *   seal    no page can be made executable
 *   tlv     using a thread-local variable, which allocates, ends the program
 *   slots   pthread keys are not kept where the thread pointer leads */
#ifndef LOADER_LOADER_H
#define LOADER_LOADER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

extern char **program_arguments;

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);
bool refuses(const char *what);

/* Each runs once, before any Mach-O code. */
void watch_for_faults(void);
void adopt_main_thread(void);

#endif
