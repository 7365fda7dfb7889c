/* The functions of timer.h, from an architecture's fenced_ticks, ADDITION and MULTIPLICATION. */

uint64_t timer_ticks(void)
{
	return fenced_ticks();
}

uint64_t timer_around_call(timed_function *function, uint64_t repetitions)
{
	uint64_t start = fenced_ticks();
	function(repetitions);
	return fenced_ticks() - start;
}

uint64_t timer_around_nothing(void)
{
	uint64_t start = fenced_ticks();
	return fenced_ticks() - start;
}

/* The operand is in a register, since some cores add constants in no time. */
#define DEFINE_CHAIN(name, instruction)                                                            \
	void name(uint64_t repetitions)                                                            \
	{                                                                                          \
		register uint64_t value = 3, operand = repetitions | 1;                            \
		for (register uint64_t i = 0; i < repetitions; i++)                                \
			__asm__ volatile(".rept " G_STRINGIFY(CHAIN_LINKS) "\n" instruction        \
									   "\n.endr"               \
					 : "+&r"(value)                                            \
					 : "r"(operand));                                          \
	}

DEFINE_CHAIN(chain_of_additions, ADDITION)
DEFINE_CHAIN(chain_of_multiplications, MULTIPLICATION)
