/* Code that is hard to patch. There is no padding but where it is written out. */
#include "plain/shapes.inc"

.macro save register
	push \register
	.cfi_adjust_cfa_offset 8
.endm

.macro restore register
	pop \register
	.cfi_adjust_cfa_offset -8
.endm

begin helper_add
	lea 1(%rdi), %rax
	ret
end helper_add

/* Adds one only if it was called from `rsi`. */
begin helper_check_return
	xor %eax, %eax
	cmp %rsi, (%rsp)
	sete %al
	add %rdi, %rax
	ret
end helper_check_return

shape traced_data_at_entry
	cmpb $1, one(%rip)
	jne 1f
	mov one(%rip), %rax
	add %rdi, %rax
1:	ret
end traced_data_at_entry

shape traced_return_is_target
	lea 1(%rdi), %rax
	test $1, %dil
	jz 2f
	jmp 3f
2:	ret
3:	test $2, %dil
	{disp32} jz 2b
	jmp 2b
end traced_return_is_target

/* Its cold part has no frame, and reads the red zone. */
shape traced_cold_part
	mov %rdi, -8(%rsp)
	test $1, %dil
	{disp32} jz traced_cold_part.cold
	lea 1(%rdi), %rax
	ret
end traced_cold_part

begin traced_cold_part.cold
	mov -8(%rsp), %rax
	inc %rax
	ret
end traced_cold_part.cold

/* It goes round by a short branch and by a long one, with its argument in the red zone. */
shape traced_loop_at_entry
1:	bts $40, %rdi
	jc 2f
	mov %edi, -8(%rsp)
	jmp 1b
2:	bts $41, %rdi
	{disp32} jnc 1b
	mov -8(%rsp), %eax
	inc %eax
	ret
end traced_loop_at_entry

shape traced_early_call
	save %rbx
	call helper_add
	restore %rbx
	ret
	.nops 3
end traced_early_call

shape traced_early_call_through_table
	save %rbx
	mov %edi, %edi
	call *adder(%rip)
	restore %rbx
	ret
	.nops 3
end traced_early_call_through_table

shape traced_call_at_entry
	call helper_add
	ret
	.nops 4
end traced_call_at_entry

shape traced_call_at_entry_through_table
	call *adder(%rip)
	ret
	.nops 4
end traced_call_at_entry_through_table

shape traced_return_address
	lea returned(%rip), %rsi
	mov (%rsi), %rsi
	jmp helper_early_caller
end traced_return_address

begin helper_early_caller
	save %rbx
	call helper_check_return
.Lreturned:
	restore %rbx
	ret
	.nops 3
end helper_early_caller

/* Two bytes follow the call, and the next function at once. */
shape traced_hop_through_own_code
	save %rbx
	mov $0x123456789, %rbx
	mov $0x987654321, %rbx
	call helper_add
	restore %rbx
	ret
end traced_hop_through_own_code

shape traced_tail_calls
	test $1, %dil
	jz 1f
	test $2, %dil
	{disp32} jz helper_add
	test $4, %dil
	jz helper_near
	jmp helper_near
1:	test $2, %dil
	jz 2f
	jmp *adder(%rip)
2:	mov adder(%rip), %rax
	jmp *%rax
end traced_tail_calls

begin helper_near
	lea 1(%rdi), %rax
	ret
end helper_near

/* With no frame, and its argument in the red zone. */
shape traced_switch
	mov %rdi, -8(%rsp)
	and $3, %edi
	lea cases(%rip), %rdx
	movslq (%rdx, %rdi, 4), %rax
	add %rdx, %rax
	jmp *%rax
.Lcase0:
	xor %edi, %edi
.Lcase1:
	mov -8(%rsp), %rax
	inc %rax
	ret
.Lcase2:
	mov -8(%rsp), %rax
	inc %rax
	ret
end traced_switch

begin traced_switch.cold
.Lcase3:
	mov -8(%rsp), %rax
	inc %rax
	ret
end traced_switch.cold

shape traced_landing_pad
	endbr64
	lea 1(%rdi), %rax
	rep ret
end traced_landing_pad

shape traced_flags_at_exit
	save %rbx
	mov %rdi, %rax
	call helper_set_carry
	adc $0, %rax
	restore %rbx
	ret
end traced_flags_at_exit

begin helper_set_carry
	xor %ecx, %ecx
	cmp $1, %ecx
	ret
end helper_set_carry

shape traced_saved_stack_pointer
	mov %rsp, %rdx
	lea 1(%rdi), %rax
	mov %rdx, %rsp
	ret
end traced_saved_stack_pointer

/* A table leads to its last byte. */
shape skipped_no_room
	lea 1(%rdi), %rax
	lea last_byte(%rip), %rdx
	movslq (%rdx), %rcx
	add %rdx, %rcx
	jmp *%rcx
.Llast_byte:
	ret
end skipped_no_room

shape skipped_own_address
	lea 1f(%rip), %rax
	movzbl (%rax), %eax
	add %rdi, %rax
	ret
1:	.byte 1, 0xc3, 0xc3, 0xc3
end skipped_own_address

shape skipped_unreached
	lea 1(%rdi), %rax
	ret
	xor %eax, %eax
	ret
end skipped_unreached

shape skipped_undecoded
	lea 1(%rdi), %rax
	ret
	.byte 0x06
end skipped_undecoded

shape skipped_shared_first
	mov %rdi, %rax
.Lshared:
	inc %rax
	ret
end skipped_shared_first

shape skipped_shared_second
	mov %rdi, %rax
	jmp .Lshared
end skipped_shared_second

shape skipped_indirect_jump
	lea 1(%rdi), %rax
	mov labels(%rip), %rdx
	jmp 1f
1:	jmp *%rdx
.Llabel:
	ret
	.nops 4
end skipped_indirect_jump

shape skipped_stack_switch
	lea 1(%rdi), %rax
	mov %rsp, -8(%rsp)
	mov -8(%rsp), %rsp
	ret
end skipped_stack_switch

	.section .rodata
	.p2align 3
one:	.quad 1
cases:	.long .Lcase0 - cases, .Lcase1 - cases, .Lcase2 - cases, .Lcase3 - cases
last_byte:
	.long .Llast_byte - last_byte

	.data
	.p2align 3
adder:	.quad helper_add
labels:	.quad .Llabel
returned:
	.quad .Lreturned
