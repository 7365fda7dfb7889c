/* Calls each function in hook_shapes_arch_*.S ten times, and prints what they gave. */
#include <stdio.h>

long call_every_shape(long number);

int main(void)
{
	for (long number = 0; number < 10; number++)
		printf("%ld\n", call_every_shape(number));
	return 0;
}
