/* Where patched sleds lead. Every register and the flags are kept. The sled has pushed x16 and
 * the function's own x30. */
#include "asm_port.h"
#include "runtime/port/hot.h"

#define TAG 8	/* from the sled's return address */
#define FRAME 32
#define SCRATCH 144

/* To an unwinder, the caller is the function as it was before the sled's push, with its own x30.
 * So the way back into the sled needs another column: that of x16, which holds nothing that an
 * unwinder uses. */
.macro open_frame
	.cfi_return_column 16
	.cfi_def_cfa_offset 16
	.cfi_register 16, 30
	.cfi_offset 30, -8
	hint 34				/* bti c, for an island's br */
	stp x0, x1, [sp, #-FRAME]!
	.cfi_adjust_cfa_offset FRAME
	stp x2, x3, [sp, #16]
.endm

.macro close_frame
	ldp x2, x3, [sp, #16]
	ldp x0, x1, [sp], #FRAME
	.cfi_adjust_cfa_offset -FRAME
	ret
.endm

/* Leaves the address of the thread's state in x16. No instruction sets the flags, here or below. */
.macro find_local
	mrs x16, THREAD_POINTER
	adrp x1, PAGE_OF(SYMBOL(luge_local_offset))
	ldr x1, [x1, OFFSET_OF(SYMBOL(luge_local_offset))]
	add x16, x16, x1
.endm

.macro find_hot
	adrp x2, PAGE_OF(SYMBOL(luge_hot))
	add x2, x2, OFFSET_OF(SYMBOL(luge_hot))
.endm

/* Leaves the record's address in x3. A signal makes the exclusive store fail, so the pair is one
 * addition; it needs no ordering, since no other thread reads the cursor. */
.macro move_cursor words, status
1:	ldxr x3, [x16]
	add x1, x3, #(\words << 18)
	sub x1, x1, #\words
	stxr \status, x1, [x16]
	cbnz \status, 1b
	and x1, x3, #CURSOR_ROOM
	lsr x3, x3, #16
	cbz x1, LABEL(refused)
.endm

/* Leaves the time in x0 too, and the tag in w1. The time is read first and checked last, so the
 * events of a signal handler that comes anywhere leave it in the right epoch. */
.macro reserve words
	mrs x0, cntvct_el0
	find_local
	ldr x1, [x16, #LOCAL_DEADLINE]
	sub x1, x1, x0
	tbnz x1, #63, LABEL(unreserved)
	move_cursor \words, w2
	find_hot
	ldr w1, [x2, #HOT_GENERATION]
	ldr w16, [x16, #LOCAL_FAST_EPOCH]
	eor w1, w1, w16
	eor x1, x1, x0, lsr #32
	cbnz x1, LABEL(refused)
	ldr w1, [x30, #TAG]
.endm

/* A coarse event has no time to keep in its epoch, so it can check first and reserve afterwards. */
.macro reserve_coarse words
	find_local
	find_hot
	ldr w0, [x2, #HOT_TICK]
	ldr w1, [x16, #LOCAL_TICK]
	eor w0, w0, w1
	cbnz w0, LABEL(unreserved)
	move_cursor \words, w0
	mov w0, #TIME_COARSE
	ldr w1, [x30, #TAG]
.endm

.macro entry_trampoline reserving
	open_frame
	\reserving 3
	mov x2, sp
	str w1, [x3]
	str w2, [x3, #8]
	str w0, [x3, #4]		/* last: it marks the record as whole */
	close_frame
.endm

.macro exit_trampoline reserving
	open_frame
	\reserving 2
	ldr w2, [x2, #HOT_CHECK_MASK]
	bfi x1, x0, #32, #32
	mov w0, #(POSITION_HASH & 0xffff)
	movk w0, #(POSITION_HASH >> 16), lsl #16
	mov x16, sp
	mul w0, w0, w16
	and w0, w0, w2
	orr x1, x1, x0
	str x1, [x3]
	close_frame
.endm

/* Saves x4 to x15, x17, x18, the flags and a frame record. `link` is the column of the return address. */
.macro save_scratch link
	stp x29, x30, [sp, #-SCRATCH]!
	.cfi_adjust_cfa_offset SCRATCH
	.cfi_rel_offset 29, 0
	.cfi_rel_offset \link, 8
	mov x29, sp
	stp x4, x5, [sp, #16]
	stp x6, x7, [sp, #32]
	stp x8, x9, [sp, #48]
	stp x10, x11, [sp, #64]
	stp x12, x13, [sp, #80]
	stp x14, x15, [sp, #96]
	mrs x4, nzcv
	stp x17, x4, [sp, #112]
	PLATFORM_REGISTER(str, 128)
.endm

.macro restore_scratch link
	PLATFORM_REGISTER(ldr, 128)
	ldp x17, x4, [sp, #112]
	msr nzcv, x4
	ldp x4, x5, [sp, #16]
	ldp x6, x7, [sp, #32]
	ldp x8, x9, [sp, #48]
	ldp x10, x11, [sp, #64]
	ldp x12, x13, [sp, #80]
	ldp x14, x15, [sp, #96]
	ldp x29, x30, [sp], #SCRATCH
	.cfi_adjust_cfa_offset -SCRATCH
	.cfi_restore 29
	.cfi_register \link, 30
.endm

	.text

	.p2align 6
BEGIN(SYMBOL(luge_entry_trampoline))
	entry_trampoline reserve
END(SYMBOL(luge_entry_trampoline))

	.p2align 6
BEGIN(SYMBOL(luge_exit_trampoline))
	exit_trampoline reserve
END(SYMBOL(luge_exit_trampoline))

	.p2align 6
BEGIN(SYMBOL(luge_coarse_entry_trampoline))
	entry_trampoline reserve_coarse
END(SYMBOL(luge_coarse_entry_trampoline))

	.p2align 6
BEGIN(SYMBOL(luge_coarse_exit_trampoline))
	exit_trampoline reserve_coarse
END(SYMBOL(luge_coarse_exit_trampoline))

.macro tree_trampoline name, handler
	.p2align 6
BEGIN(\name)
	open_frame
	ldr w0, [x30, #TAG]
	mov x1, sp
	save_scratch 16
	bl \handler
	restore_scratch 16
	tbz w0, #0, LABEL(unreserved)
	close_frame
END(\name)
.endm

	tree_trampoline SYMBOL(luge_tree_entry_trampoline), SYMBOL(luge_tree_entry)
	tree_trampoline SYMBOL(luge_tree_exit_trampoline), SYMBOL(luge_tree_exit)
	tree_trampoline SYMBOL(luge_coarse_tree_entry_trampoline), SYMBOL(luge_coarse_tree_entry)
	tree_trampoline SYMBOL(luge_coarse_tree_exit_trampoline), SYMBOL(luge_coarse_tree_exit)

	.p2align 6
BEGIN(SYMBOL(luge_general_trampoline))
	CALLER_IS_INTERRUPTED		/* a handler may throw */
	open_frame
LABEL(unreserved):
	mov x3, #0
LABEL(refused):				/* x3 is the record that was reserved and refused, or 0 */
	ldr w0, [x30, #TAG]
	mov x1, sp
	ldr x2, [sp]
	save_scratch 16
	bl SYMBOL(luge_sled_event)
	restore_scratch 16
	close_frame
END(SYMBOL(luge_general_trampoline))

/* The compiler's event sleds come to these two in the middle of a function, with every register live. */
.macro event_trampoline handler
	stp x0, x1, [sp, #-48]!
	.cfi_adjust_cfa_offset 48
	stp x2, x3, [sp, #16]
	str x16, [sp, #32]
	save_scratch 30
	mov x3, x30
	bl \handler
	restore_scratch 30
	ldr x16, [sp, #32]
	ldp x2, x3, [sp, #16]
	ldp x0, x1, [sp], #48
	.cfi_adjust_cfa_offset -48
	ret
.endm

BEGIN(SYMBOL(luge_custom_event_trampoline))
	event_trampoline SYMBOL(luge_custom_event)
END(SYMBOL(luge_custom_event_trampoline))

BEGIN(SYMBOL(luge_typed_event_trampoline))
	event_trampoline SYMBOL(luge_typed_event)
END(SYMBOL(luge_typed_event_trampoline))

.macro sled trampoline, tag
	stp x16, x30, [sp, #-16]!
	bl \trampoline
	ldp x16, x30, [sp], #16
	b 1f
	.long \tag			/* of function 0, which does not exist */
1:
.endm

BEGIN(SYMBOL(luge_probe))
	hint 34				/* bti c */
	sled SYMBOL(luge_entry_trampoline), 1
	sled SYMBOL(luge_exit_trampoline), 2
	ret
END(SYMBOL(luge_probe))

BEGIN(SYMBOL(luge_coarse_probe))
	hint 34				/* bti c */
	sled SYMBOL(luge_coarse_entry_trampoline), 1
	sled SYMBOL(luge_coarse_exit_trampoline), 2
	ret
END(SYMBOL(luge_coarse_probe))

	END_OF_FILE
