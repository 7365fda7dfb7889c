/* Included through arch.h only. */

enum {
	ARCH_STACK_POINTER = 31, /* its DWARF number */
	ARCH_FIRST_ARGUMENT = 0, /* that of a system call's first argument */
	ARCH_ELF_MACHINE = 183,	 /* EM_AARCH64 */
	ARCH_REGISTER_COUNT = 32,
	ARCH_USER_READ_CONFIG1 = 2, /* asks the kernel to let the thread read the counter itself */
	ARCH_CONTROL_BLOCK_DIRECTION = -1,
};

/* The first Linux whose CPU timers wait for a thread to return to user mode. */
#define ARCH_TIMERS_WAIT_SINCE "5.16"
/* Makes unwinders take the calling function for the outermost. */
#define ARCH_END_OF_STACK ".cfi_undefined x30"

static inline uint64_t arch_counter(void)
{
	uint64_t ticks;
	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks));
	return ticks;
}

static inline uintptr_t arch_thread_pointer(void)
{
	uintptr_t pointer;
	__asm__ volatile("mrs %0, tpidr_el0" : "=r"(pointer));
	return pointer;
}

/* Returns a negative error number on failure, and leaves errno alone. */
static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b,
			 x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e,
			 x5 __asm__("x5") = f;
	__asm__ volatile("svc 0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

/* The register's name is part of the instruction, so there is a case for each. */
#define READ_PMC(n)                                                                                \
	case n:                                                                                    \
		__asm__ volatile("mrs %0, pmevcntr" #n "_el0" : "=r"(value));                      \
		break;
#define READ_FIVE_PMCS(a, b, c, d, e) READ_PMC(a) READ_PMC(b) READ_PMC(c) READ_PMC(d) READ_PMC(e)

/* `index` is the kernel's, from the event's page, less one. */
static inline uint64_t arch_read_pmc(uint32_t index)
{
	uint64_t value = 0;
	switch (index) {
		READ_FIVE_PMCS(0, 1, 2, 3, 4)
		READ_FIVE_PMCS(5, 6, 7, 8, 9)
		READ_FIVE_PMCS(10, 11, 12, 13, 14)
		READ_FIVE_PMCS(15, 16, 17, 18, 19)
		READ_FIVE_PMCS(20, 21, 22, 23, 24)
		READ_FIVE_PMCS(25, 26, 27, 28, 29)
		READ_PMC(30)
	case 31:
		__asm__ volatile("mrs %0, pmccntr_el0" : "=r"(value));
		break;
	default: /* PMICNTR_EL0, the fixed instruction counter, which older assemblers cannot name
		  */
		__asm__ volatile("mrs %0, s3_3_c9_c4_0" : "=r"(value));
	}
	return value;
}

/* Stores the interrupted registers by DWARF number, and returns the instruction's address. */
static inline uint64_t arch_context_registers(const ucontext_t *context, uint64_t *registers)
{
	for (int i = 0; i < ARCH_STACK_POINTER; i++)
		registers[i] = context->uc_mcontext.regs[i];
	registers[ARCH_STACK_POINTER] = context->uc_mcontext.sp;
	return context->uc_mcontext.pc;
}
