/*
 * Calls one function through a pointer for a long time, and then another. It also checks the masks
 * that the C library's string functions take of vectors, at every position.
 */
#include <stdio.h>
#include <string.h>

#include "shumai.h"

static long ones, twos;

static void add_one(void)
{
	ones++;
}

static void add_two(void)
{
	twos++;
}

static int wrong_positions(void)
{
	static char text[257];
	int wrong = 0;
	for (size_t i = 0; i + 1 < sizeof text; i++) {
		memset(text, 0xff, sizeof text - 1);
		text[i] = 'x';
		char *volatile start = text;
		wrong += strchr(start, 'x') != text + i;
		wrong += memrchr(start, 'x', sizeof text) != text + i;
	}
	return wrong;
}

int main(void)
{
	void (*volatile add)(void) = add_one;
	shumai_begin();
	for (long i = 0; i < 6000000; i++) {
		add();
		if (i == 3999999)
			add = add_two;
	}
	shumai_end();
	printf("%ld %ld %d\n", ones, twos, wrong_positions());
}
