/* void probe(bool tail): loads state_before, calls probed_tail or probed_leaf, and stores
 * state_after. */
#define LOW 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
#define GENERAL LOW, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
#define FLAGS 240
#define VECTORS 256
#define PREDICATES 8192

	.arch armv8-a+sve
	.text

	.macro address register, symbol
	adrp \register, \symbol
	add \register, \register, :lo12:\symbol
	.endm

	/* Loads or stores the vector registers of the state at x30. */
	.macro vectors move
	add x0, x30, #VECTORS
	address x1, state_has_sve
	ldr x1, [x1]
	cbnz x1, 1f
	.irp n, GENERAL, 30, 31
	\move q\n, [x0, #\n * 16]
	.endr
	b 2f
1:	add x1, x0, #PREDICATES
	.irp n, GENERAL, 30, 31
	\move z\n, [x0, #\n, mul vl]
	.endr
	.irp n, LOW
	\move p\n, [x1, #\n, mul vl]
	.endr
2:
	.endm

	.macro general move
	.irp n, GENERAL
	\move x\n, [x30, #\n * 8]
	.endr
	.endm

	.macro callee_saved move
	.irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30
	\move x\n, [sp, #(\n - 19) * 8]
	.endr
	.irp n, 8, 9, 10, 11, 12, 13, 14, 15
	\move d\n, [sp, #(\n + 4) * 8]
	.endr
	.endm

	.weak probed_leaf, probed_tail /* a program that only clobbers has neither */
	.globl probe
probe:
	sub sp, sp, #176
	callee_saved str
	strb w0, [sp, #160]
	address x30, state_before
	vectors ldr
	ldp x0, x1, [x30, #FLAGS]
	msr nzcv, x0
	msr fpsr, x1
	general ldr
	ldrb w30, [sp, #160]
	cbnz w30, 3f
	bl probed_leaf
	b 4f
3:	bl probed_tail
4:	address x30, state_after
	general str
	mrs x0, nzcv
	mrs x1, fpsr
	stp x0, x1, [x30, #FLAGS]
	vectors str
	callee_saved ldr
	add sp, sp, #176
	ret

	.globl clobber_sve
clobber_sve:
	.irp n, LOW
	pfalse p\n\().b
	.endr
	ret

	.section .note.GNU-stack, "", %progbits
