/* The assembler's spellings for ELF and Linux. */
#ifndef LUGE_RUNTIME_PORT_LINUX_ASM_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_ASM_PORT_H

#include "property_port.h"

/* clang-format off */
/* The linker turns a protection off for the whole program unless every object claims it. So every
 * target of an indirect branch needs a landing pad, and every return must match its call. */
.macro property_note
	.section .note.gnu.property, "a", %note
	.p2align 3
	.long 4, 16, 5			/* the sizes of name and content; NT_GNU_PROPERTY_TYPE_0 */
	.asciz "GNU"
	.long PROTECTION_PROPERTY, 4, PROTECTIONS, 0
.endm

#define SYMBOL(name) name
#define LABEL(name) .L##name
#define HIDDEN(name) .globl name; .hidden name
#define BEGIN_EXPORTED(name) .globl name; .type name, %function; name: .cfi_startproc
#define BEGIN(name) .hidden name; BEGIN_EXPORTED(name)
#define END(name) .cfi_endproc; .size name, . - name
#define READ_ONLY_DATA .section .rodata
#define END_OF_FILE property_note; .section .note.GNU-stack, "", %progbits

/* x86_64 */
#define THREAD_SEGMENT %fs

/* arm64 */
#define THREAD_POINTER tpidr_el0
#define PLATFORM_REGISTER(operation, offset) operation x18, [sp, offset] /* a temporary here */
/* libgcc tells frames apart by their stack pointers, and at a sled a function has its caller's. It
 * aborts an exception that meets two such, unless the inner one counts as interrupted. */
#define CALLER_IS_INTERRUPTED .cfi_signal_frame
#define PAGE_OF(name) name
#define OFFSET_OF(name) :lo12:name
/* clang-format on */

#endif
