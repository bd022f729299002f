/* The assembler's spellings for ELF and Linux. */
#ifndef LUGE_RUNTIME_PORT_LINUX_ASM_PORT_H
#define LUGE_RUNTIME_PORT_LINUX_ASM_PORT_H

/* clang-format off */
#define SYMBOL(name) name
#define LABEL(name) .L##name
#define HIDDEN(name) .globl name; .hidden name
#define BEGIN_EXPORTED(name) .globl name; .type name, %function; name: .cfi_startproc
#define BEGIN(name) .hidden name; BEGIN_EXPORTED(name)
#define END(name) .cfi_endproc; .size name, . - name
#define READ_ONLY_DATA .section .rodata
#define END_OF_FILE .section .note.GNU-stack, "", %progbits

/* x86_64 */
#define THREAD_SEGMENT %fs

/* arm64 */
#define THREAD_POINTER tpidr_el0
#define PLATFORM_REGISTER(operation, offset) operation x18, [sp, offset] /* a temporary here */
#define PAGE_OF(name) name
#define OFFSET_OF(name) :lo12:name
/* clang-format on */

#endif
