/* Where patched sleds lead. Every register and the flags are kept. */
#include "asm_port.h"
#include "runtime/port/hot.h"

#define TAG 2	/* from the sled's return address */
#define FRAME 32 /* struct luge_sled_frame, up to that address */

.macro save register
	push \register
	.cfi_adjust_cfa_offset 8
.endm

.macro restore register
	pop \register
	.cfi_adjust_cfa_offset -8
.endm

/* lahf and seto cost a fraction of what pushf and popf do. */
.macro open_frame
	save %rax
	save %rdx
	save %rcx
	lahf
	seto %al
	save %rax
.endm

/* In a macro without parameters, the Mach-O assembler would take $1 for an argument. */
.macro close_frame
	restore %rax
	add $(127), %al			/* overflows again if it was set */
	sahf
	restore %rcx
	restore %rdx
	restore %rax
	ret
.endm

/* Leaves the record's address in rcx, the low half of the time in eax and the sled's return address
 * in rdx. The time is read first and checked last, so the events of a signal handler that comes
 * anywhere leave it in the right epoch. trampolines.c completes the two displacements. */
.macro reserve words, reserved, checked
	rdtsc
	mov $CURSOR_STEP(\words), %ecx
	xadd %rcx, THREAD_SEGMENT:LOCAL_CURSOR
\reserved:
	xor SYMBOL(luge_hot) + HOT_GENERATION(%rip), %edx
	shr $16, %rcx			/* the last bit out is CURSOR_ROOM */
	jnc LABEL(refused)
	cmp %edx, THREAD_SEGMENT:LOCAL_FAST_EPOCH
\checked:
	jne LABEL(refused)
	mov FRAME(%rsp), %rdx
.endm

.macro save_scratch
.irp register, rsi, rdi, r8, r9, r10, r11
	save %\register
.endr
	save %rbp
	.cfi_rel_offset %rbp, 0
	mov %rsp, %rbp
	.cfi_def_cfa_register %rbp
	and $-16, %rsp
.endm

.macro restore_scratch
	leave
	.cfi_def_cfa %rsp, 8 + FRAME + 48
	.cfi_restore %rbp
.irp register, r11, r10, r9, r8, rdi, rsi
	restore %\register
.endr
.endm

	.text

/* Five places, 128 bytes apart, as patcher/encode/x86_64/encoder.h wants them. */
	.p2align 7
BEGIN(SYMBOL(luge_trampolines))
	jmp SYMBOL(luge_general_trampoline)
END(SYMBOL(luge_trampolines))

	.org SYMBOL(luge_trampolines) + 128, 0xcc
BEGIN(SYMBOL(luge_entry_trampoline))
	open_frame
	reserve 3, LABEL(use0), LABEL(use1)
	mov TAG(%rdx), %edx
	mov %edx, (%rcx)
	mov %esp, 8(%rcx)
	mov %eax, 4(%rcx)		/* last: it marks the record as whole */
	mov SYMBOL(luge_hot) + HOT_LOOK_AHEAD(%rip), %edx
	prefetcht1 (%rcx, %rdx)
	close_frame
END(SYMBOL(luge_entry_trampoline))

	.org SYMBOL(luge_trampolines) + 256, 0xcc
BEGIN(SYMBOL(luge_general_trampoline))
	open_frame
	xor %ecx, %ecx
LABEL(refused):				/* rcx is the record that was reserved and refused, or 0 */
	save_scratch
	mov %rdi, %rdx
	lea 56(%rbp), %rsi
	mov FRAME(%rsi), %rdi
	mov TAG(%rdi), %edi
	call SYMBOL(luge_sled_event)
	restore_scratch
	close_frame
END(SYMBOL(luge_general_trampoline))

	.org SYMBOL(luge_trampolines) + 384, 0xcc
BEGIN(SYMBOL(luge_exit_trampoline))
	open_frame
	reserve 2, LABEL(use2), LABEL(use3)
	mov TAG(%rdx), %edx
	shl $32, %rax
	or %rdx, %rax
	imul $POSITION_HASH, %esp, %edx
	and SYMBOL(luge_hot) + HOT_CHECK_MASK(%rip), %edx
	or %rdx, %rax
	mov %rax, (%rcx)
	close_frame
END(SYMBOL(luge_exit_trampoline))

	.org SYMBOL(luge_trampolines) + 512, 0xcc
BEGIN(SYMBOL(luge_trampolines_end))
	jmp SYMBOL(luge_general_trampoline)
END(SYMBOL(luge_trampolines_end))

/* The compiler's event sleds come to these two in the middle of a function, with any stack alignment
 * and with every register live. */
.macro event_trampoline handler
	open_frame
	mov FRAME(%rsp), %rcx
	save_scratch
	call \handler
	restore_scratch
	close_frame
.endm

	.p2align 4
BEGIN(SYMBOL(luge_custom_event_trampoline))
	event_trampoline SYMBOL(luge_custom_event)
END(SYMBOL(luge_custom_event_trampoline))

	.p2align 4
BEGIN(SYMBOL(luge_typed_event_trampoline))
	event_trampoline SYMBOL(luge_typed_event)
END(SYMBOL(luge_typed_event_trampoline))

	.p2align 4
BEGIN(SYMBOL(luge_probe))
	call SYMBOL(luge_entry_trampoline)
	jmp 1f
	.long 1				/* the tags of function 0, which does not exist */
1:	call SYMBOL(luge_exit_trampoline)
	ret
	int3
	.long 2
END(SYMBOL(luge_probe))

	READ_ONLY_DATA
	.p2align 2
	HIDDEN(SYMBOL(luge_local_uses))
SYMBOL(luge_local_uses):
	.long LABEL(use0) - SYMBOL(luge_trampolines)
	.long LABEL(use1) - SYMBOL(luge_trampolines)
	.long LABEL(use2) - SYMBOL(luge_trampolines)
	.long LABEL(use3) - SYMBOL(luge_trampolines)

	END_OF_FILE
