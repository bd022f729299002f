/* Linked just before a workload, so that its code lies alike whichever runtime is linked. With no
 * runtime at all, a shift of a few bytes changes a workload's time by several percent. */
	.text
	.p2align 12

	.section .note.GNU-stack, "", %progbits
