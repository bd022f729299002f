	.text
	.globl cpu_tlv_thunk
cpu_tlv_thunk:
.irp register, rcx, rdx, rsi, r8, r9, r10, r11, rbp
	push %\register
.endr
	mov %rsp, %rbp
	and $-16, %rsp
	call tlv_address
	mov %rbp, %rsp
.irp register, rbp, r11, r10, r9, r8, rsi, rdx, rcx
	pop %\register
.endr
	ret

	.section .note.GNU-stack, "", %progbits
