/* The stubs of ../dlopen.c. None of the functions has more than three arguments. */
#include "asm_port.h"

	.text
	.p2align 2

.irp name, dlopen, dlmopen, dlsym, dlvsym, dlclose
BEGIN(luge_hooked_\name)
	hint 34
	stp x0, x1, [sp, #-32]!
	.cfi_adjust_cfa_offset 32
	stp x2, x30, [sp, #16]
	.cfi_rel_offset 30, 24
	bl luge_before_\name
	mov x16, x0
	ldp x2, x30, [sp, #16]
	.cfi_restore 30
	ldp x0, x1, [sp], #32
	.cfi_adjust_cfa_offset -32
	br x16
END(luge_hooked_\name)
.endr

	END_OF_FILE
