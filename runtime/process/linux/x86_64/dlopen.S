/* The stubs of ../dlopen.c. None of the functions has more than three arguments. */
#include "asm_port.h"

	.text
	.p2align 2

.macro ask_then_jump before
	endbr64
.irp register, rdi, rsi, rdx
	push %\register
	.cfi_adjust_cfa_offset 8
.endr
	call \before
.irp register, rdx, rsi, rdi
	pop %\register
	.cfi_adjust_cfa_offset -8
.endr
	jmp *%rax
.endm

.irp name, dlopen, dlmopen, dlsym, dlvsym, dlclose
BEGIN(luge_hooked_\name)
	ask_then_jump luge_before_\name
END(luge_hooked_\name)
.endr

	END_OF_FILE
