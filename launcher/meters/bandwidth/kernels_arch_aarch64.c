#include <arm_neon.h>

#include "meters/bandwidth/kernels_template.h"

/* The one store with a hint to pass the caches takes a pair of registers. */
static inline void store_past_caches(double *address, float64x2_t value)
{
	__asm__ volatile("stnp %d1, %d2, [%0]"
			 :
			 : "r"(address), "w"(vget_low_f64(value)), "w"(vget_high_f64(value))
			 : "memory");
}

static inline void wait_for_stores(void)
{
	__asm__ volatile("dsb ishst" : : : "memory");
}

DEFINE_KERNELS(with_neon, float64x2_t, (), store_past_caches, wait_for_stores)

kernel *const *kernels_for_this_cpu(void)
{
	return with_neon;
}
