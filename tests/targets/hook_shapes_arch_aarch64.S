/* Functions whose first instructions are hard to move. Those named refuse_* cannot be hooked. */
.macro shape name
	.balign 4
	.type \name, %function
\name:
	.cfi_startproc
.endm

.macro end name
	.cfi_endproc
	.size \name, . - \name
.endm

	.data
value:	.quad 11

	.text
	shape helper
	add x0, x0, 5
	ret
	end helper

	shape hook_page_address
	adrp x1, value
	ldr x0, [x1, :lo12:value]
	ret
	end hook_page_address

	shape hook_near_address
	adr x1, constant
	ldr x0, [x1]
	ret
	end hook_near_address

	shape hook_literal
	ldrsw x0, constant
	ret
	end hook_literal

	shape hook_vector_literal
	ldr d0, constant
	fmov x0, d0
	ret
	end hook_vector_literal

	.balign 8
constant:
	.quad -13

	shape hook_branch_on_zero
	cbz x0, 1f
	add x0, x0, 100
1:	ret
	end hook_branch_on_zero

	shape hook_branch_on_bit
	tbnz x0, 1, helper
	ret
	end hook_branch_on_bit

	shape hook_jump
	b helper
	end hook_jump

	shape hook_only_return
	ret
	end hook_only_return

	shape hook_landing_pad
	hint 34 /* bti c */
	ret
	end hook_landing_pad

	shape hook_signed_return
	hint 25 /* paciasp */
	.cfi_negate_ra_state
	stp x29, x30, [sp, -16]!
	bl helper
	ldp x29, x30, [sp], 16
	hint 29 /* autiasp */
	ret
	end hook_signed_return

	shape hook_loop_to_entry
	subs x0, x0, 1
	b.gt hook_loop_to_entry
	ret
	end hook_loop_to_entry

	shape refuse_part_in_a_frame
	.cfi_def_cfa_offset 32
	mov x0, 9
	b .Lback_from_part
	end refuse_part_in_a_frame

	.globl call_every_shape
	shape call_every_shape
	stp x29, x30, [sp, -32]!
	.cfi_def_cfa_offset 32
	.cfi_offset x29, -32
	.cfi_offset x30, -24
	str x0, [sp, 16]
	b refuse_part_in_a_frame
.Lback_from_part:
	.irp name, hook_page_address, hook_near_address, hook_literal, hook_vector_literal, \
		hook_branch_on_zero, hook_branch_on_bit, hook_jump, hook_only_return, \
		hook_landing_pad, hook_signed_return, hook_loop_to_entry
	add x10, x0, x0, lsl 1
	ldr x0, [sp, 16]
	bl \name
	add x0, x0, x10
	.endr
	ldp x29, x30, [sp], 32
	ret
	end call_every_shape

	.section .note.GNU-stack, "", %progbits
