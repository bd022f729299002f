#include "asm_port.h"

#include <sys/syscall.h>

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

/* So must syscall(), for any call that might be a clone or a return from a signal. */
BEGIN(SYMBOL(luge_hooked_syscall))
	endbr64
.irp number, SYS_prctl, SYS_seccomp, SYS_rt_sigaction
	cmp $\number, %edi
	je SYMBOL(luge_watched_syscall)
.endr
	mov SYMBOL(luge_futex_wrapper)(%rip), %r11
	cmp $SYS_futex, %edi
	jne 1f
	test %r11, %r11
	jz 1f
	jmp *%r11
1:	jmp *SYMBOL(luge_real_syscall)(%rip)
END(SYMBOL(luge_hooked_syscall))

	END_OF_FILE
