/* Prints the time of one call of an empty function, in nanoseconds. */
#include "work.h"

REAL_FRAME int step(int value)
{
	return value * 7 + 3;
}

int main(void)
{
	const int calls = 2000000;
	int value = step(0);
	double start = wall_seconds();
	for (int i = 1; i < calls; i++)
		value = step(value & 0xffff);
	printf("%.1f\n", (wall_seconds() - start) * 1e9 / calls);
	return 0;
}
