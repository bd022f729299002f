#include "asm_port.h"

	.text
	.p2align 2

/* vfork returns twice on one stack, so it must be jumped to, with no frame of ours above it. */
BEGIN(SYMBOL(luge_hooked_vfork))
	hint 34
	stp x29, x30, [sp, #-16]!
	.cfi_adjust_cfa_offset 16
	.cfi_rel_offset 30, 8
	bl SYMBOL(luge_before_vfork)
	mov x16, x0
	ldp x29, x30, [sp], #16
	.cfi_adjust_cfa_offset -16
	.cfi_restore 30
	br x16
END(SYMBOL(luge_hooked_vfork))

	END_OF_FILE
