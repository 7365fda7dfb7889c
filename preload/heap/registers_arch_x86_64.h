/* Stores the stack pointer and the callee-saved registers by DWARF number, and returns the pc. */
static inline __attribute__((always_inline)) uint64_t current_registers(uint64_t (*registers)[32])
{
	uint64_t pc;
	__asm__ volatile("mov %%rbx, 3*8(%1); mov %%rbp, 6*8(%1); mov %%rsp, 7*8(%1)\n"
			 "mov %%r12, 12*8(%1); mov %%r13, 13*8(%1)\n"
			 "mov %%r14, 14*8(%1); mov %%r15, 15*8(%1)\n"
			 "lea 0(%%rip), %0; nop"
			 : "=r"(pc)
			 : "r"(registers)
			 : "memory");
	return pc;
}
