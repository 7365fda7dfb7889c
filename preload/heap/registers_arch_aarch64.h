/* Stores the stack pointer and the callee-saved registers by DWARF number, and returns the pc. */
static inline __attribute__((always_inline)) uint64_t current_registers(uint64_t (*registers)[32])
{
	uint64_t pc;
	__asm__ volatile("stp x19, x20, [%1, 19*8]; stp x21, x22, [%1, 21*8]\n"
			 "stp x23, x24, [%1, 23*8]; stp x25, x26, [%1, 25*8]\n"
			 "stp x27, x28, [%1, 27*8]; stp x29, x30, [%1, 29*8]\n"
			 "mov %0, sp; str %0, [%1, 31*8]\n"
			 "adr %0, ."
			 : "=&r"(pc)
			 : "r"(registers)
			 : "memory");
	return pc;
}
