/* Two doubles in a vector register. */
#ifndef CHARACTERIZER_BASE_PAIR_H
#define CHARACTERIZER_BASE_PAIR_H

typedef double double_pair __attribute__((vector_size(2 * sizeof(double))));

static inline double_pair pair_max(double_pair left, double_pair right)
{
#if defined(__x86_64__)
	__asm__("maxpd %1, %0" : "+x"(left) : "xm"(right));
#else
	__asm__("fmax %0.2d, %0.2d, %1.2d" : "+w"(left) : "w"(right));
#endif
	return left;
}

#endif
