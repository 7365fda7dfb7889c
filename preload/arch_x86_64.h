/* Included through arch.h only. */

enum {
	ARCH_STACK_POINTER = 7,	 /* its DWARF number */
	ARCH_FIRST_ARGUMENT = 5, /* that of a system call's first argument */
	ARCH_ELF_MACHINE = 62,	 /* EM_X86_64 */
	ARCH_REGISTER_COUNT = 16,
	ARCH_USER_READ_CONFIG1 = 0,
	ARCH_CONTROL_BLOCK_DIRECTION = 1,
};

/* The first Linux whose CPU timers wait for a thread to return to user mode. */
#define ARCH_TIMERS_WAIT_SINCE "5.9"
/* Makes unwinders take the calling function for the outermost. */
#define ARCH_END_OF_STACK ".cfi_undefined rip"

static inline uint64_t arch_counter(void)
{
	return __builtin_ia32_rdtsc();
}

/* Only for threads that a C library started: elsewhere the segment may point at nothing. */
static inline uintptr_t arch_thread_pointer(void)
{
	uintptr_t pointer;
	__asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

/* Returns a negative error number on failure, and leaves errno alone. */
static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = f;
	__asm__ volatile("syscall"
			 : "+a"(number)
			 : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return number;
}

/* `index` is the kernel's, from the event's page, less one. */
static inline uint64_t arch_read_pmc(uint32_t index)
{
	uint32_t low, high;
	__asm__ volatile("rdpmc" : "=a"(low), "=d"(high) : "c"(index));
	return (uint64_t)high << 32 | low;
}

/* Stores the interrupted registers by DWARF number, and returns the instruction's address. */
static inline uint64_t arch_context_registers(const ucontext_t *context, uint64_t *registers)
{
	static const uint8_t places[ARCH_REGISTER_COUNT] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
		REG_R8,	 REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};
	for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
		registers[i] = context->uc_mcontext.gregs[places[i]];
	return context->uc_mcontext.gregs[REG_RIP];
}
