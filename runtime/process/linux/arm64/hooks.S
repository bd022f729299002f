#include "asm_port.h"

#include <sys/syscall.h>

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

/* So must syscall(), for any call that might be a clone or a return from a signal. */
BEGIN(SYMBOL(luge_hooked_syscall))
	hint 34
.irp number, SYS_prctl, SYS_seccomp, SYS_rt_sigaction
	cmp w0, #\number
	b.eq 1f
.endr
	cmp w0, #SYS_futex
	b.ne 2f
	adrp x16, PAGE_OF(SYMBOL(luge_futex_wrapper))
	ldr x16, [x16, OFFSET_OF(SYMBOL(luge_futex_wrapper))]
	cbz x16, 2f
	br x16
2:	adrp x16, PAGE_OF(SYMBOL(luge_real_syscall))
	ldr x16, [x16, OFFSET_OF(SYMBOL(luge_real_syscall))]
	br x16
1:	b SYMBOL(luge_watched_syscall)
END(SYMBOL(luge_hooked_syscall))

	END_OF_FILE
