	.text
	.p2align 6
	.globl floor_trampoline
floor_trampoline:
	mrs x16, cntvct_el0 /* the sled has saved x16 */
	ret

	.section .note.GNU-stack, "", %progbits
