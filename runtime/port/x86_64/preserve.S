/* Calls out of the event path, with the state that C cannot keep. See runtime/port/cpu.h. */
#include "asm_port.h"

/* The xsave area up to the last part that we save, and its header. */
#define XSAVE_SIZE 2688
#define XSAVE_HEADER 512

/* Parts of the state, as xgetbv reports them. */
#define STATE_X87_SSE 0x03
#define STATE_AVX512_EXTRA 0xa0	/* the masks, and zmm16 to zmm31 */

/* In the high byte of the x87 status. The top of the stack is 0 when it is empty. */
#define X87_TOP 0x38

.macro open_frame
	push %rbp
	.cfi_def_cfa_offset 16
	.cfi_offset %rbp, -16
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
.endm

.macro close_frame
	.cfi_remember_state
	leave
	.cfi_def_cfa %rsp, 8
	.cfi_restore %rbp
	ret
	.cfi_restore_state
.endm

	.text

	.p2align 4
BEGIN(SYMBOL(luge_cpu_call_saving_all))
	endbr64
	open_frame
	sub $XSAVE_SIZE, %rsp
	and $-64, %rsp
	mov SYMBOL(luge_saved_state)(%rip), %eax
	test %eax, %eax
	jz 1f
	mov %rdx, %r8
	xor %edx, %edx
.irp offset, 0, 8, 16, 24, 32, 40, 48, 56
	mov %rdx, XSAVE_HEADER + \offset(%rsp)
.endr
	xsave64 (%rsp)
	mov %r8, %rdx
	emms				/* the callee expects an empty x87 stack */
	call *%rcx
	mov SYMBOL(luge_saved_state)(%rip), %eax
	xor %edx, %edx
	xrstor64 (%rsp)
	close_frame
1:	fxsave64 (%rsp)
	emms
	call *%rcx
	fxrstor64 (%rsp)
	close_frame
END(SYMBOL(luge_cpu_call_saving_all))

/* For a CPU whose widest vectors are AVX's. Looking at their upper halves takes a third of the time
 * of asking whether they are in use. If all are zero they are zeroed again and not loaded, since a
 * load would slow the program's SSE code from then on. */
	.p2align 4
BEGIN(SYMBOL(luge_cpu_call_saving_avx))
LABEL(saving_avx):
	fnstsw %ax
	test $X87_TOP, %ah
	jnz SYMBOL(luge_cpu_call_saving_all)
	open_frame
	sub $528, %rsp
	and $-64, %rsp
	stmxcsr 512(%rsp)
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	vmovaps %ymm\n, 32 * \n(%rsp)
.endr
.irp n, 1, 2, 3, 4, 5, 6, 7
	vorps %ymm\n, %ymm0, %ymm0
.endr
.irp n, 9, 10, 11, 12, 13, 14, 15
	vorps %ymm\n, %ymm8, %ymm8
.endr
	vorps %ymm8, %ymm0, %ymm0
	vextractf128 $1, %ymm0, %xmm0
	vptest %xmm0, %xmm0
	vzeroupper
	jnz 1f
	call *%rcx
	vzeroupper
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps 32 * \n(%rsp), %xmm\n
.endr
	ldmxcsr 512(%rsp)
	close_frame
1:	call *%rcx
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	vmovaps 32 * \n(%rsp), %ymm\n
.endr
	ldmxcsr 512(%rsp)
	close_frame
END(SYMBOL(luge_cpu_call_saving_avx))

/* Nearly always the x87 stack is empty and the vectors' upper halves are zero. Then it is enough to
 * keep the lower halves, and to zero the upper ones again. The C library's string functions leave
 * the extra registers of AVX-512 in use, so those are kept wherever they exist: where they were on
 * at the start, or are in use now. Elsewhere an instruction that names one is illegal. */
	.p2align 4
BEGIN(SYMBOL(luge_cpu_call_at_boundary))
	endbr64
	cmpb $0, SYMBOL(luge_ends_with_avx)(%rip)
	jne LABEL(saving_avx)
	cmpb $0, SYMBOL(luge_knows_state_in_use)(%rip)
	je SYMBOL(luge_cpu_call_saving_all)
	mov %rdx, %r8
	mov %rcx, %r9
	mov $1, %ecx
	xgetbv
	and SYMBOL(luge_saved_state)(%rip), %eax
	mov %r8, %rdx
	mov %r9, %rcx
	test $~(STATE_X87_SSE | STATE_AVX512_EXTRA), %eax
	jnz SYMBOL(luge_cpu_call_saving_all)
	mov SYMBOL(luge_enabled_state)(%rip), %r10d
	or %eax, %r10d
	test $1, %al
	jz 1f
	fnstsw %ax
	test $X87_TOP, %ah
	jnz SYMBOL(luge_cpu_call_saving_all)
1:	open_frame
	sub $272, %rsp
	and $-64, %rsp
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps %xmm\n, 16 * \n(%rsp)
.endr
	stmxcsr 256(%rsp)
	test $STATE_AVX512_EXTRA, %r10b
	jnz 4f
	call *%rcx
2:	vzeroupper
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
	movaps 16 * \n(%rsp), %xmm\n
.endr
	stmxcsr 260(%rsp)
	mov 256(%rsp), %eax
	cmp %eax, 260(%rsp)
	je 3f
	ldmxcsr 256(%rsp)
3:	close_frame

4:	sub $1088, %rsp
.irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	vmovaps %zmm\n, 64 * (\n - 16)(%rsp)
.endr
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	kmovq %k\n, 1024 + 8 * \n(%rsp)
.endr
	call *%rcx
.irp n, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31
	vmovaps 64 * (\n - 16)(%rsp), %zmm\n
.endr
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	kmovq 1024 + 8 * \n(%rsp), %k\n
.endr
	add $1088, %rsp
	jmp 2b
END(SYMBOL(luge_cpu_call_at_boundary))

	.p2align 4
BEGIN(SYMBOL(luge_cpu_call_on_stack))
	endbr64
	open_frame
	mov %rdx, %rsp
	mov %rsi, %rcx
	call SYMBOL(luge_cpu_call_saving_all)
	close_frame
END(SYMBOL(luge_cpu_call_on_stack))

	.p2align 4
BEGIN(SYMBOL(luge_cpu_read_floats))
	endbr64
.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	movq %xmm\n, 8 * \n(%rdi)
.endr
	ret
END(SYMBOL(luge_cpu_read_floats))

	END_OF_FILE
