/* Where patched sleds lead. Every register and the flags are kept. A trampoline needs no endbr64,
 * since a sled's call is direct and an island's jump is notrack. */
#include "asm_port.h"
#include "patcher/encode/x86_64/layout.h"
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

/* With no clock to wait for, what counts is the trip of an argument or a result through memory. So
 * this frame saves registers that seldom hold one. It leaves rax in r9, and the flags in rax. */
.macro open_short_frame
	save %r9
	save %r10
	save %r11
	mov %rax, %r9
	lahf
	seto %al
.endm

.macro close_short_frame
	add $(127), %al
	sahf
	mov %r9, %rax
	restore %r11
	restore %r10
	restore %r9
	ret
.endm

/* Leaves the record's address in rcx, the low half of the time in eax and the sled's return address
 * in rdx. The time is read first and checked last, so the events of a signal handler that comes
 * anywhere leave it in the right epoch. trampolines.c completes the three displacements. */
.macro reserve words, timed, reserved, checked
	rdtsc
	cmp THREAD_SEGMENT:LOCAL_DEADLINE, %eax
\timed:
	ja LABEL(overdue)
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

/* A coarse event has no time to keep in its epoch, so it can check first and reserve afterwards. */
.macro open_coarse checked
	open_short_frame
	mov SYMBOL(luge_hot) + HOT_TICK(%rip), %r10d
	cmp %r10d, THREAD_SEGMENT:LOCAL_TICK
\checked:
	jne LABEL(ticked)
.endm

/* Leaves the record's address in r11. */
.macro reserve_coarse words, reserved
	mov $CURSOR_STEP(\words), %r11d
	xadd %r11, THREAD_SEGMENT:LOCAL_CURSOR
\reserved:
	shr $16, %r11
	jnc LABEL(coarse_refused)
.endm

/* A position is where the stack pointer would be in a whole frame. */
.macro coarse_entry checked, reserved
	open_coarse \checked
	mov FRAME - 8(%rsp), %r10
	mov TAG(%r10), %r10d
	reserve_coarse 3, \reserved
	mov %r10d, (%r11)
	lea -8(%rsp), %r10d
	mov %r10d, 8(%r11)
	movl $TIME_COARSE, 4(%r11)
	close_short_frame
.endm

.macro coarse_exit checked, reserved
	open_coarse \checked
	mov FRAME - 8(%rsp), %r11
	lea -8(%rsp), %r10d
	imul $POSITION_HASH, %r10d, %r10d
	and SYMBOL(luge_hot) + HOT_CHECK_MASK(%rip), %r10d
	or TAG(%r11), %r10d
	reserve_coarse 2, \reserved
	bts $32, %r10			/* TIME_COARSE, in the second word */
	mov %r10, (%r11)
	close_short_frame
.endm

/* The ways to the routes that have no room here, as patcher/encode/x86_64/layout.h wants them. Each
 * is spelt as jmp rel32, so that its size is known. */
.macro jump_at place, target
	.org SYMBOL(luge_trampolines) + \place, 0xcc
	.byte 0xe9
	.long \target - . - 4
.endm

.macro jumps name, fast, kind
	.org SYMBOL(luge_trampolines) + \fast + LUGE_X86_64_GENERAL_AT, 0xcc
BEGIN(\name)
	jump_at (\fast+LUGE_X86_64_GENERAL_AT), LABEL(general)
	jump_at (\fast+LUGE_X86_64_TREE_AT), LABEL(tree_\kind)
	jump_at (\fast+LUGE_X86_64_COARSE_TREE_AT), LABEL(coarse_tree_\kind)
END(\name)
	.org SYMBOL(luge_trampolines) + \fast + LUGE_X86_64_COARSE_AT, 0xcc
.endm

.macro save_volatile
.irp register, rsi, rdi, r8, r9, r10, r11
	save %\register
.endr
.endm

.macro restore_volatile
.irp register, r11, r10, r9, r8, rdi, rsi
	restore %\register
.endr
.endm

.macro save_scratch
	save_volatile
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
	restore_volatile
.endm

	.text

	.p2align 7
	HIDDEN(SYMBOL(luge_trampolines))
SYMBOL(luge_trampolines):
	jumps SYMBOL(luge_low_entry_jumps), (LUGE_X86_64_ENTRY_AT-256), entry
BEGIN(SYMBOL(luge_low_coarse_entry_trampoline))
	coarse_entry LABEL(use4), LABEL(use5)
END(SYMBOL(luge_low_coarse_entry_trampoline))

	.org SYMBOL(luge_trampolines) + LUGE_X86_64_ENTRY_AT, 0xcc
BEGIN(SYMBOL(luge_entry_trampoline))
	open_frame
	reserve 3, LABEL(use12), LABEL(use0), LABEL(use1)
	mov TAG(%rdx), %edx
	mov %edx, (%rcx)
	mov %esp, 8(%rcx)
	mov %eax, 4(%rcx)		/* last: it marks the record as whole */
	mov SYMBOL(luge_hot) + HOT_LOOK_AHEAD(%rip), %edx
	prefetcht1 (%rcx, %rdx)
	close_frame
END(SYMBOL(luge_entry_trampoline))

	jumps SYMBOL(luge_entry_jumps), LUGE_X86_64_ENTRY_AT, entry
BEGIN(SYMBOL(luge_coarse_entry_trampoline))
	coarse_entry LABEL(use6), LABEL(use7)
END(SYMBOL(luge_coarse_entry_trampoline))

	jumps SYMBOL(luge_low_exit_jumps), (LUGE_X86_64_EXIT_AT-256), exit
BEGIN(SYMBOL(luge_low_coarse_exit_trampoline))
	coarse_exit LABEL(use8), LABEL(use9)
END(SYMBOL(luge_low_coarse_exit_trampoline))

	.org SYMBOL(luge_trampolines) + LUGE_X86_64_EXIT_AT, 0xcc
BEGIN(SYMBOL(luge_exit_trampoline))
	open_frame
	reserve 2, LABEL(use13), LABEL(use2), LABEL(use3)
	mov TAG(%rdx), %edx
	shl $32, %rax
	or %rdx, %rax
	imul $POSITION_HASH, %esp, %edx
	and SYMBOL(luge_hot) + HOT_CHECK_MASK(%rip), %edx
	or %rdx, %rax
	mov %rax, (%rcx)
	close_frame
END(SYMBOL(luge_exit_trampoline))

	jumps SYMBOL(luge_exit_jumps), LUGE_X86_64_EXIT_AT, exit
BEGIN(SYMBOL(luge_coarse_exit_trampoline))
	coarse_exit LABEL(use10), LABEL(use11)
END(SYMBOL(luge_coarse_exit_trampoline))

	.org SYMBOL(luge_trampolines) + LUGE_X86_64_TRAMPOLINES_SIZE, 0xcc
	HIDDEN(SYMBOL(luge_trampolines_end))
SYMBOL(luge_trampolines_end):

/* Turns a short frame into a whole one, which has a place for each register in the same order. */
BEGIN(SYMBOL(luge_coarse_refusal))
	.cfi_adjust_cfa_offset FRAME - 8
LABEL(ticked):
	xor %r11d, %r11d
LABEL(coarse_refused):
	save %rax
	mov %r9, %rax
	mov 24(%rsp), %r9
	mov %rax, 24(%rsp)
	mov 16(%rsp), %r10
	mov %rdx, 16(%rsp)
	mov 8(%rsp), %rdx
	mov %rcx, 8(%rsp)
	mov %r11, %rcx
	mov %rdx, %r11
	jmp LABEL(refused)
END(SYMBOL(luge_coarse_refusal))

BEGIN(SYMBOL(luge_general_trampoline))
LABEL(general):
	open_frame
LABEL(overdue):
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

/* The stack stays unaligned: the handler runs only sled code, which has no vectors to align. */
.macro tree_trampoline name, label, handler
	.p2align 5
BEGIN(\name)
\label:
	open_frame
	save_volatile
	lea 48(%rsp), %rsi
	mov FRAME(%rsi), %rdi
	mov TAG(%rdi), %edi
	call \handler
	restore_volatile
	test %al, %al
	jz LABEL(overdue)
	close_frame
END(\name)
.endm

	tree_trampoline SYMBOL(luge_tree_entry_trampoline), LABEL(tree_entry), SYMBOL(luge_tree_entry)
	tree_trampoline SYMBOL(luge_tree_exit_trampoline), LABEL(tree_exit), SYMBOL(luge_tree_exit)
	tree_trampoline SYMBOL(luge_coarse_tree_entry_trampoline), LABEL(coarse_tree_entry), SYMBOL(luge_coarse_tree_entry)
	tree_trampoline SYMBOL(luge_coarse_tree_exit_trampoline), LABEL(coarse_tree_exit), SYMBOL(luge_coarse_tree_exit)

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

.macro probe entry, exit
	call \entry
	jmp 1f
	.long 1				/* the tags of function 0, which does not exist */
1:	call \exit
	ret
	int3
	.long 2
.endm

	.p2align 4
BEGIN(SYMBOL(luge_probe))
	endbr64
	probe SYMBOL(luge_entry_trampoline), SYMBOL(luge_exit_trampoline)
END(SYMBOL(luge_probe))

	.p2align 4
BEGIN(SYMBOL(luge_coarse_probe))
	endbr64
	probe SYMBOL(luge_coarse_entry_trampoline), SYMBOL(luge_coarse_exit_trampoline)
END(SYMBOL(luge_coarse_probe))

	READ_ONLY_DATA
	.p2align 2
	HIDDEN(SYMBOL(luge_local_uses))
SYMBOL(luge_local_uses):
.irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
	.long LABEL(use\n) - SYMBOL(luge_trampolines)
.endr

	END_OF_FILE
