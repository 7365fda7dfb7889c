#include "cycles/timer.h"

#include <glib.h>

/* LFENCE waits for all before it and holds back all after it. CPUID would trap in a guest. */
static inline __attribute__((always_inline)) uint64_t fenced_ticks(void)
{
	uint32_t low, high;
	__asm__ volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

#define ADDITION "add %1, %0"
#define MULTIPLICATION "imul %1, %0"
#include "cycles/timer_body.h"
