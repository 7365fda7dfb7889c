/* Copies a known number of bytes, far more than any cache holds, inside the window. */
#include <string.h>

#include "shumai.h"
#include "work.h"

int main(void)
{
	const size_t size = 256 << 20, passes = 4;
	char *memory = malloc(2 * size);
	REQUIRE(memory);
	memset(memory, 1, 2 * size);
	shumai_begin();
	for (size_t pass = 0; pass < passes; pass++) {
		memcpy(memory, memory + size, size);
		__asm__ volatile("" : : "r"(memory) : "memory");
	}
	shumai_end();
	printf("copied=%zu\n", passes * size);
	return 0;
}
