	.text
	.p2align 6
	.globl floor_trampoline
floor_trampoline:
	push %rax
	push %rdx
	rdtsc
	pop %rdx
	pop %rax
	ret

	.section .note.GNU-stack, "", @progbits
