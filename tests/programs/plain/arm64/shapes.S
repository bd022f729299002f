/* Each kind of instruction that cannot simply be copied, at an entry or an exit. */
#include "plain/shapes.inc"

begin helper_add
	add x0, x0, #1
	ret
end helper_add

shape traced_page_at_entry
	adrp x1, one
	ldr x1, [x1, :lo12:one]
	add x0, x0, x1
	ret
end traced_page_at_entry

shape traced_address_at_entry
	adr x1, helper_add
	br x1
end traced_address_at_entry

/* The literal reads as ret. */
shape traced_literal_at_entry
	ldr w1, 1f
	movz w2, #0x03bf
	movk w2, #0xd65f, lsl #16
	sub w1, w1, w2
	add x0, x0, x1
	ret
1:	.word 0xd65f03c0
end traced_literal_at_entry

shape traced_long_literal_at_entry
	ldr x1, 1f
	add x0, x0, x1, lsr #40
	ret
1:	.quad 1 << 40
end traced_long_literal_at_entry

shape traced_signed_literal_at_entry
	ldrsw x1, 1f
	sub x0, x0, x1
	ret
1:	.word -1
end traced_signed_literal_at_entry

shape traced_branch_at_entry
	tbz x0, #0, 1f
	add x0, x0, #1
	ret
1:	orr x0, x0, #1
	ret
end traced_branch_at_entry

shape traced_loop_at_entry
1:	add x0, x0, #1 << 12
	tbz x0, #14, 1b
	sub x0, x0, #4 << 12
	add x0, x0, #1
	ret
end traced_loop_at_entry

shape traced_tail_calls
	cbz x0, helper_add
	cmp x0, #10
	b.lo helper_add
	tbnz x0, #0, helper_add
	b helper_add
end traced_tail_calls

shape traced_switch
	and x1, x0, #1
	adr x2, 1f
	add x2, x2, x1, lsl #3
	br x2
1:	orr x0, x0, #1
	ret
	add x0, x0, #1
	ret
end traced_switch

shape traced_landing_pads
	hint 34 /* bti c */
	hint 25 /* paciasp */
	add x0, x0, #1
	hint 29 /* autiasp */
	ret
end traced_landing_pads

shape traced_cold_part
	tbz x0, #0, traced_cold_part.cold
	add x0, x0, #1
	ret
end traced_cold_part

begin traced_cold_part.cold
	orr x0, x0, #1
	ret
end traced_cold_part.cold

shape skipped_no_room
	ldr d0, 1f
	fmov x1, d0
	add x0, x0, x1
	ret
1:	.quad 1
end skipped_no_room

shape skipped_unreached
	add x0, x0, #1
	ret
	mov x0, #0
	ret
end skipped_unreached

shape skipped_shared_first
	mov x1, x0
.Lshared:
	add x0, x1, #1
	ret
end skipped_shared_first

shape skipped_shared_second
	mov x1, x0
	b .Lshared
end skipped_shared_second

shape skipped_stack_switch
	add x1, sp, #16
	sub x1, x1, #16
	mov sp, x1
	add x0, x0, #1
	ret
end skipped_stack_switch

	.section .rodata
	.p2align 3
one:	.quad 1
