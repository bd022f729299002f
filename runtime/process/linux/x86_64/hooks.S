#include "asm_port.h"

	.text
	.p2align 2

/* vfork returns twice on one stack, so it must be jumped to, with no frame of ours above it. */
BEGIN(SYMBOL(luge_hooked_vfork))
	endbr64
	push %rax
	.cfi_adjust_cfa_offset 8
	call SYMBOL(luge_before_vfork)
	pop %rcx
	.cfi_adjust_cfa_offset -8
	jmp *%rax
END(SYMBOL(luge_hooked_vfork))

	END_OF_FILE
