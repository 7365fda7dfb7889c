/*
 * Runs briefly through frames of every shape, for a tracer that steps through each instruction from
 * the SIGTRAP on.
 */
#include <alloca.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

static volatile int sink;

REAL_FRAME static int leaf(int value)
{
	return value * 3 + sink;
}

REAL_FRAME static int saves_registers(int value)
{
	int a = leaf(value), b = leaf(a), c = leaf(b), d = leaf(c), e = leaf(d);
	return leaf(a + b) + a * b + c * d + e;
}

REAL_FRAME static int many_arguments(int a, int b, int c, int d, int e, int f, int g, int h, int i)
{
	return leaf(a + b + c + d) + e + f + g + h + i;
}

REAL_FRAME static int switches(int value)
{
	int result = leaf(value);
	switch (value) {
	case 0:
		return result + leaf(4);
	case 1:
		return result * saves_registers(5);
	case 2:
		return result - many_arguments(1, 2, 3, 4, 5, 6, 7, 8, result);
	case 3:
		return leaf(result);
	case 4:
		return result ^ leaf(9);
	case 5:
		return result | leaf(11);
	default:
		return 0;
	}
}

REAL_FRAME static int returns_early(int value)
{
	if (value < 2)
		return value;
	return returns_early(value - 1) * leaf(value) + 1;
}

REAL_FRAME static int large(int value)
{
	char buffer[9000];
	ESCAPE(buffer);
	return leaf(value) + 1;
}

#ifndef FIXED_FRAMES_ONLY
REAL_FRAME static int grows(int size)
{
	char *buffer = size > 8 ? alloca(size) : NULL;
	ESCAPE(buffer);
	return leaf(size) + 1;
}

REAL_FRAME static int realigns(int size)
{
	_Alignas(128) char aligned[128];
	char *buffer = alloca(size);
	ESCAPE(aligned);
	ESCAPE(buffer);
	return many_arguments(1, 2, 3, 4, 5, 6, 7, 8, size) + 1;
}

static int compare(const void *left, const void *right)
{
	return leaf(*(const int *)left) - leaf(*(const int *)right);
}

static void on_signal(int number)
{
	sink = leaf(number) & 1;
}

REAL_FRAME static void uses_libc(void)
{
	int numbers[] = { 3, 1, 2 };
	char text[64];
	qsort(numbers, 3, sizeof *numbers, compare);
	snprintf(text, sizeof text, "%d %.2f", numbers[0], numbers[1] / 3.0);
	free(strdup(text));
	signal(SIGUSR1, on_signal);
	raise(SIGUSR1);
	NO_TAIL_CALL();
}
#endif

int main(void)
{
	raise(SIGTRAP);
	for (int i = 0; i < 7; i++)
		sink = (switches(i) + returns_early(i % 4) + large(i)) & 1;
#ifndef FIXED_FRAMES_ONLY
	sink = (grows(4) + grows(100) + realigns(40)) & 1;
	uses_libc();
#endif
#ifdef NEVER_RETURNS
	_exit(0);
#else
	void (*volatile leave)(int) = _exit;
	leave(0);
	return 1;
#endif
}
