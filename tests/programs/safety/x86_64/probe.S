/* void probe(void (*function)(void)): loads state_before, calls, and stores state_after. */
#define GENERAL rax, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
#define FLAGS 120
#define EXTENDED 128

	.text
	.globl probe
probe:
	.irp r, rbx, rbp, r12, r13, r14, r15, rdi
	push %\r
	.endr
	mov state_mask(%rip), %eax
	xor %edx, %edx
	xrstor state_before + EXTENDED(%rip)
	pushq state_before + FLAGS(%rip)
	popfq
	.set offset, 0
	.irp r, GENERAL
	mov state_before + offset(%rip), %\r
	.set offset, offset + 8
	.endr

	call *(%rsp)

	.set offset, 0
	.irp r, GENERAL
	mov %\r, state_after + offset(%rip)
	.set offset, offset + 8
	.endr
	pushfq
	popq state_after + FLAGS(%rip)
	mov state_mask(%rip), %eax
	xor %edx, %edx
	xsave state_after + EXTENDED(%rip)
	fninit
	.irp r, rdi, r15, r14, r13, r12, rbp, rbx
	pop %\r
	.endr
	ret

	.section .note.GNU-stack, "", @progbits
