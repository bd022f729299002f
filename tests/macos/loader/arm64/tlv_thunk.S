.macro move_registers operation
.irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\operation x\n, [sp, #8 * \n]
.endr
	\operation x30, [sp]
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\operation q\n, [sp, #128 + 16 * \n]
.endr
.endm

	.text
	.globl cpu_tlv_thunk
cpu_tlv_thunk:
	sub sp, sp, #640
	move_registers str
	bl tlv_address
	move_registers ldr
	add sp, sp, #640
	ret

	.section .note.GNU-stack, "", %progbits
