/* The two functions that a compiler may call in freestanding code. They stay inside the agent. */
#include <stddef.h>

typedef unsigned long word __attribute__((may_alias, aligned(1)));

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
	size_t i = 0;
	for (; i + sizeof(word) <= size; i += sizeof(word))
		*(volatile word *)(bytes + i) = (unsigned char)value * (~0UL / 255);
	for (; i < size; i++)
		bytes[i] = (char)value;
	return to;
}
