/* Calls functions that the compiler has copied or inlined, and some of the C library's. */
#include <string.h>

#include "work.h"

enum {
	CALLS = 1000
};

static volatile unsigned sink;

static inline __attribute__((always_inline)) void dissolved(unsigned value)
{
	sink = value * 3;
}

/* At -O3, each constant gets a copy of its own. */
static __attribute__((noinline)) unsigned cloned(unsigned value, int kind)
{
	for (unsigned i = 0; i < value; i++)
		sink = kind ? sink / (kind + 2) : sink * i;
	return sink;
}

static inline void half_inlined(unsigned value)
{
	sink = value + 1;
}

/* The compiler sees which registers it leaves alone, and its caller relies on that. */
static __attribute__((noinline)) unsigned modest(unsigned value)
{
	return value * 7 + sink;
}

REAL_FRAME static unsigned keeps_registers(unsigned a, unsigned b, unsigned c, unsigned d,
					   unsigned e, unsigned f)
{
	unsigned g = sink + a, h = sink + b, i = sink + c;
	return modest(a) + a * b + (c ^ d) * (e ^ f) + g * h * i;
}

/* Calls of the library's: volatile, so that they are really made. */
static size_t (*volatile measure)(const char *) = strlen;
static void *(*volatile move)(void *, const void *, size_t) = memmove;
static void *(*volatile move_to_end)(void *, const void *, size_t) = mempcpy;
static void *(*volatile allocate)(size_t) = malloc;
static void (*volatile indirectly)(unsigned) = half_inlined;

int main(void)
{
	char text[64] = "";
	size_t sum = 0;
	for (unsigned i = 0; i < CALLS; i++) {
		dissolved(i);
		half_inlined(i);
		indirectly(i);
		sum += cloned(i % 8, 0) + cloned(i % 8, 1) + keeps_registers(i, 2, 3, 4, 5, 6);
		sum += (char *)move_to_end(move(text, "eleven more", 12), "seven", 5) - text;
		sum += measure(text);
		free(allocate(i));
	}
	printf("sum=%zu\n", sum);
	return 0;
}
