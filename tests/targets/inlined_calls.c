/*
 * `visible` reaches its hot loop through two inlined calls and a static function. The macro ENTRY
 * renames it; without it, this is a whole program.
 */
#include "work.h"

#define ALWAYS_INLINE static inline __attribute__((always_inline))

#ifndef HOT
#define HOT private_loop
#endif
#ifndef ENTRY
#define ENTRY visible
#define WHOLE_PROGRAM
#endif

void ENTRY(double seconds);
static void HOT(double seconds);

ALWAYS_INLINE void folded_inner(double seconds)
{
	HOT(seconds);
	NO_TAIL_CALL();
}

ALWAYS_INLINE void folded_outer(double seconds)
{
	folded_inner(seconds);
	NO_TAIL_CALL();
}

__attribute__((noinline)) void ENTRY(double seconds)
{
	folded_outer(seconds);
}

REAL_FRAME static void HOT(double seconds)
{
	spin(seconds);
	NO_TAIL_CALL();
}

#ifdef WHOLE_PROGRAM
/* With two arguments, it first renames the one file to the other. */
int main(int argc, char **argv)
{
	if (argc == 3)
		REQUIRE(rename(argv[1], argv[2]) == 0);
	ENTRY(0.15);
	return 0;
}
#endif
