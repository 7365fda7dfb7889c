/* The two functions that a compiler may call in freestanding code. They stay inside the agent. */
#include <stddef.h>

void *memcpy(void *to, const void *from, size_t size)
{
	volatile char *bytes = to;
	for (size_t i = 0; i < size; i++)
		bytes[i] = ((const char *)from)[i];
	return to;
}

void *memset(void *to, int value, size_t size)
{
	volatile char *bytes = to;
	for (size_t i = 0; i < size; i++)
		bytes[i] = (char)value;
	return to;
}
