#include "cycles/timer.h"

#include <glib.h>

/* ISB alone may let loads that are under way run on, so DSB waits for them first. */
static inline __attribute__((always_inline)) uint64_t fenced_ticks(void)
{
	uint64_t ticks;
	__asm__ volatile("dsb nshld; isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
	return ticks;
}

#define ADDITION "add %0, %0, %1"
#define MULTIPLICATION "mul %w0, %w0, %w1"
#include "cycles/timer_body.h"
