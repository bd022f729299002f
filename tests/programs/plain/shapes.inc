/* A function, and one that shapes.c calls. The test knows by a name's start what to expect. */
.macro begin name
	.type \name, %function
\name:
	.cfi_startproc
.endm

.macro shape name
	.pushsection shapes, "aw"
	.quad \name
	.popsection
	begin \name
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

	.section .note.GNU-stack, "", %progbits
	.text
