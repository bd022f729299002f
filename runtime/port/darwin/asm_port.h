/* The assembler's spellings for Mach-O and Darwin. A semicolon opens a comment on arm64, so what
 * takes several statements is a macro of the assembler's. Without .subsections_via_symbols, the
 * linker keeps each file's code whole and in order. */
#ifndef LUGE_RUNTIME_PORT_DARWIN_ASM_PORT_H
#define LUGE_RUNTIME_PORT_DARWIN_ASM_PORT_H

/* clang-format off */
.macro begin_function name, scope
	\scope \name
\name:
	.cfi_startproc
.endm

#define SYMBOL(name) _##name
#define LABEL(name) L##name
#define HIDDEN(name) .private_extern name
#define BEGIN_EXPORTED(name) begin_function name, .globl
#define BEGIN(name) begin_function name, .private_extern
#define END(name) .cfi_endproc
#define READ_ONLY_DATA .const
#define END_OF_FILE

/* x86_64 */
#define THREAD_SEGMENT %gs

/* arm64 */
#define THREAD_POINTER tpidrro_el0
#define PLATFORM_REGISTER(operation, offset) /* x18 is the kernel's, and is never named */
#define CALLER_IS_INTERRUPTED /* only libgcc needs to be told */
#define PAGE_OF(name) name@PAGE
#define OFFSET_OF(name) name@PAGEOFF
/* clang-format on */

#endif
