/* Calls out of the event path, with the state that C cannot keep. See runtime/port/cpu.h. */
#include "asm_port.h"

	.arch armv8-a+sve

.macro open_frame
	stp x29, x30, [sp, #-32]!
	.cfi_def_cfa_offset 32
	.cfi_offset 29, -32
	.cfi_offset 30, -24
	mov x29, sp
	.cfi_def_cfa_register 29
.endm

.macro close_frame
	.cfi_remember_state
	mov sp, x29
	ldp x29, x30, [sp], #32
	.cfi_def_cfa sp, 0
	.cfi_restore 29
	.cfi_restore 30
	ret
	.cfi_restore_state
.endm

.macro move_vectors operation
	mov x4, sp
	\operation {v0.2d - v3.2d}, [x4], #64
	\operation {v4.2d - v7.2d}, [x4], #64
	\operation {v8.2d - v11.2d}, [x4], #64
	\operation {v12.2d - v15.2d}, [x4], #64
	\operation {v16.2d - v19.2d}, [x4], #64
	\operation {v20.2d - v23.2d}, [x4], #64
	\operation {v24.2d - v27.2d}, [x4], #64
	\operation {v28.2d - v31.2d}, [x4]
.endm

/* The predicates take the room of two vectors, and the first-fault register that of a third. */
.macro move_scalable operation
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	\operation p\n, [sp, #\n, mul vl]
.endr
	addvl x4, sp, #3
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	\operation z\n, [x4, #\n, mul vl]
.endr
.endm

	.text

/* Nothing here tells which state is in use, so a function's boundary saves no less. */
	.p2align 4
	HIDDEN(SYMBOL(luge_cpu_call_at_boundary))
SYMBOL(luge_cpu_call_at_boundary):
BEGIN(SYMBOL(luge_cpu_call_saving_all))
	open_frame
	mrs x4, fpsr
	str x4, [x29, #16]
	adrp x4, PAGE_OF(SYMBOL(luge_has_sve))
	ldrb w4, [x4, OFFSET_OF(SYMBOL(luge_has_sve))]
	cbnz w4, 2f
	sub sp, sp, #512
	move_vectors st1
	blr x3
	move_vectors ld1
1:	ldr x4, [x29, #16]
	msr fpsr, x4
	close_frame

2:	addvl sp, sp, #-32
	addvl sp, sp, #-3
	move_scalable str
	rdffr p0.b
	str p0, [sp, #16, mul vl]
	blr x3
	ldr p0, [sp, #16, mul vl]
	wrffr p0.b
	move_scalable ldr
	b 1b
END(SYMBOL(luge_cpu_call_saving_all))

BEGIN(SYMBOL(luge_cpu_call_on_stack))
	open_frame
	mov sp, x2
	mov x3, x1
	bl SYMBOL(luge_cpu_call_saving_all)
	close_frame
END(SYMBOL(luge_cpu_call_on_stack))

	END_OF_FILE
