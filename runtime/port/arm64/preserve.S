/* Calls out of the event path, with the state that C cannot keep. See runtime/port/cpu.h. */
#include "asm_port.h"
#include "runtime/port/arm64/vector_features.h"

	.arch armv8-a+sve

/* SME is spelt in numbers, since binutils knows it only from 2.38, and SME2 from 2.41. */
#define SVCR s3_3_c4_c2_2
#define SVCR_STREAMING 0	/* bit numbers */
#define SVCR_ZA 1
#define TPIDR2 s3_3_c13_c0_5
#define SMSTOP_SM .inst 0xd503427f
#define SMSTART_SM .inst 0xd503437f
#define SMSTART_ZA .inst 0xd503457f
#define RDSVL_X4 .inst 0x04bf5824	/* rdsvl x4, #1 */
#define LOAD_ZA_ROW .inst 0xe1000080	/* ldr za[w12, 0], [x4] */
#define STORE_ZT0 .inst 0xe13f8080	/* str zt0, [x4] */
#define LOAD_ZT0 .inst 0xe11f8080	/* ldr zt0, [x4] */
#define ZT0_SIZE 64

.macro load_features
	adrp x5, PAGE_OF(SYMBOL(luge_vector_features))
	ldrb w5, [x5, OFFSET_OF(SYMBOL(luge_vector_features))]
.endm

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

.macro save_scalable
	addvl sp, sp, #-32
	addvl sp, sp, #-3
	move_scalable str
.endm

.macro save_first_fault
	rdffr p0.b
	str p0, [sp, #16, mul vl]
.endm

.macro restore_first_fault
	ldr p0, [sp, #16, mul vl]
	wrffr p0.b
.endm

	.text

/* Nothing here tells which state is in use, so a function's boundary saves no less. */
	.p2align 4
	HIDDEN(SYMBOL(luge_cpu_call_at_boundary))
SYMBOL(luge_cpu_call_at_boundary):
BEGIN(SYMBOL(luge_cpu_call_saving_all))
	hint 34				/* bti c */
	load_features
	mov x6, #0
	tbz w5, #LUGE_HAS_SME, LABEL(saving_vectors)
	mrs x6, SVCR
	tbz x6, #SVCR_ZA, LABEL(saving_vectors)
	mrs x4, TPIDR2
	cbnz x4, LABEL(saving_vectors)	/* the program has arranged a lazy save of its own */

/* ZA is in use. By the procedure call standard, TPIDR2 then points to the address of a buffer and
 * the number of rows. A callee that wants ZA saves it there and clears TPIDR2. ZT0 is the caller's
 * to save. */
	open_frame
	sub sp, sp, #ZT0_SIZE
	tbz w5, #LUGE_HAS_SME2, 1f
	mov x4, sp
	STORE_ZT0
1:	RDSVL_X4			/* ZA has this many rows, of as many bytes */
	mul x7, x4, x4
	sub sp, sp, x7
	mov x7, sp
	stp x7, x4, [x29, #16]
	add x4, x29, #16
	msr TPIDR2, x4
	bl LABEL(saving_vectors)
	SMSTART_ZA			/* changes nothing if it is still on */
	mrs x4, TPIDR2
	cbnz x4, 3f
	ldp x4, x7, [x29, #16]
	mov w12, #0
2:	LOAD_ZA_ROW
	add x4, x4, x7
	add w12, w12, #1
	cmp w12, w7
	b.ne 2b
3:	msr TPIDR2, xzr
	load_features
	tbz w5, #LUGE_HAS_SME2, 4f
	sub x4, x29, #ZT0_SIZE
	LOAD_ZT0
4:	close_frame
END(SYMBOL(luge_cpu_call_saving_all))

/* Takes the features in w5, and SVCR, or 0, in x6. */
BEGIN(SYMBOL(luge_cpu_call_saving_vectors))
LABEL(saving_vectors):
	open_frame
	mrs x4, fpsr
	str x4, [x29, #16]
	tbnz x6, #SVCR_STREAMING, 3f
	tbnz w5, #LUGE_HAS_SVE, 2f
	sub sp, sp, #512
	move_vectors st1
	blr x3
	move_vectors ld1
1:	ldr x4, [x29, #16]
	msr fpsr, x4
	close_frame

2:	save_scalable
	save_first_fault
	blr x3
	restore_first_fault
	move_scalable ldr
	b 1b

/* Ordinary code may be illegal in streaming mode, and a system call ends it. The vectors have a
 * length of their own there, and each change of mode resets them and the status register. */
3:	save_scalable
	tbz w5, #LUGE_HAS_FA64, 4f
	save_first_fault
4:	SMSTOP_SM
	blr x3
	SMSTART_SM
	load_features
	tbz w5, #LUGE_HAS_FA64, 5f
	restore_first_fault
5:	move_scalable ldr
	b 1b
END(SYMBOL(luge_cpu_call_saving_vectors))

BEGIN(SYMBOL(luge_cpu_call_on_stack))
	hint 34
	open_frame
	mov sp, x2
	mov x3, x1
	bl SYMBOL(luge_cpu_call_saving_all)
	close_frame
END(SYMBOL(luge_cpu_call_on_stack))

BEGIN(SYMBOL(luge_cpu_read_floats))
	hint 34
	stp d0, d1, [x0]
	stp d2, d3, [x0, #16]
	stp d4, d5, [x0, #32]
	stp d6, d7, [x0, #48]
	ret
END(SYMBOL(luge_cpu_read_floats))

	END_OF_FILE
