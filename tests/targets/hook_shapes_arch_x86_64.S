/* Functions whose first instructions are hard to move. Those named refuse_* cannot be hooked. */
.macro shape name, alignment=16
	.balign \alignment, 0x90
	.type \name, @function
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

	.data
value:	.quad 11
helper_pointer:
	.quad helper, refuse_tiny_with_pointer

	.text
	shape helper
	lea 5(%rdi), %rax
	ret
	end helper

	shape hook_relative_operand
	imul $3, value(%rip), %rax
	ret
	end hook_relative_operand

	shape hook_conditional_jump
	test %edi, %edi
	jz 1f
	lea 100(%rdi), %rdi
1:	mov %rdi, %rax
	ret
	end hook_conditional_jump

	shape hook_jump
	jmp helper
	end hook_jump

	shape hook_call
	push %rbx
	call helper
	pop %rbx
	ret
	end hook_call

	shape hook_indirect_call
	push %rbx
	call *helper_pointer(%rip)
	pop %rbx
	ret
	end hook_indirect_call

	shape hook_only_return
	ret
	end hook_only_return

	shape hook_landing_pad
	endbr64
	ret
	end hook_landing_pad

	shape hook_loop_to_entry
	dec %rdi
	jg hook_loop_to_entry
	mov %rdi, %rax
	ret
	end hook_loop_to_entry

	shape hook_loop_after_entry
	xor %eax, %eax
1:	add %rdi, %rax
	dec %rdi
	jg 1b
	ret
	end hook_loop_after_entry

	shape hook_system_call
	push $24 /* sched_yield */
	pop %rax
	syscall
	ret
	end hook_system_call

	shape hook_entered_from_afar
	mov %rdi, %rax
.Lfrom_afar:
	add %rdi, %rax
	ret
	end hook_entered_from_afar

	/* From here on there is no padding within a short jump's reach. */
	shape filler
	.fill 200, 1, 0xc3
	end filler

	shape hook_tiny, 1
	ret
	end hook_tiny

	shape refuse_tiny_with_pointer, 1
	ret
	end refuse_tiny_with_pointer

	shape hook_loop_at_second_byte, 1
	push %rbx
1:	dec %rdi
	jg 1b
	pop %rbx
	ret
	end hook_loop_at_second_byte

	shape refuse_part_in_a_frame, 1
	.cfi_def_cfa_offset 16
	mov $9, %eax
	jmp .Lback_from_part
	end refuse_part_in_a_frame

	shape more_filler, 1
	.fill 200, 1, 0xc3
	end more_filler

	shape enters_another
	mov $1000, %eax
	jmp .Lfrom_afar
	end enters_another

	.globl call_every_shape
	shape call_every_shape
	push %rdi
	.cfi_def_cfa_offset 16
	jmp refuse_part_in_a_frame
.Lback_from_part:
	.irp name, hook_relative_operand, hook_conditional_jump, hook_jump, hook_call, \
		hook_indirect_call, hook_only_return, hook_landing_pad, hook_loop_to_entry, \
		hook_loop_after_entry, hook_system_call, hook_entered_from_afar, enters_another, \
		hook_tiny, refuse_tiny_with_pointer, hook_loop_at_second_byte
	mov (%rsp), %rdi
	lea (%rax,%rax,2), %r10
	call \name
	add %r10, %rax
	.endr
	pop %rdi
	ret
	end call_every_shape

	.section .note.GNU-stack, "", @progbits
