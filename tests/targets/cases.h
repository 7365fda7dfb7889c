/* For targets that are a set of cases, of which the first argument picks one. */
#ifndef TESTS_CASES_H
#define TESTS_CASES_H

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

struct test_case {
	const char *name;
	void (*run)(void);
};

static char **case_arguments;

#define CASE(name)                                                                                 \
	{                                                                                          \
#name, name                                                                        \
	}

#define RUN_CASES(...)                                                                             \
	int main(int argc, char **argv)                                                            \
	{                                                                                          \
		const struct test_case cases[] = { __VA_ARGS__ };                                  \
		REQUIRE(argc > 1);                                                                 \
		case_arguments = argv;                                                             \
		size_t chosen = 0;                                                                 \
		while (strcmp(cases[chosen].name, argv[1]) != 0)                                   \
			REQUIRE(++chosen < sizeof cases / sizeof *cases);                          \
		cases[chosen].run();                                                               \
		return 0;                                                                          \
	}

/* The number after the case's name. */
static inline int case_number(void)
{
	REQUIRE(case_arguments[2]);
	return (int)strtol(case_arguments[2], NULL, 10);
}

/* Runs that many threads at once, each with a pointer to its number, and waits for them. */
static inline void in_threads(int count, void *(*routine)(void *))
{
	static pthread_t threads[1024];
	static int numbers[1024];
	for (int i = 0; i < count; i++) {
		numbers[i] = i;
		REQUIRE(pthread_create(&threads[i], NULL, routine, &numbers[i]) == 0);
	}
	for (int i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

/* Takes exactly this many page faults. */
REAL_FRAME static void fault(size_t pages)
{
	size_t page = (size_t)getpagesize();
	char *memory = (char *)mmap(NULL, pages * page, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	REQUIRE(memory != MAP_FAILED);
	madvise(memory, pages * page, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < pages; i++)
		((volatile char *)memory)[i * page] = 1;
	munmap(memory, pages * page);
}

CALLER(wanted, spin)
CALLER(unwanted, spin)

#endif
