/*
 * Runs its arguments as a script of markers:
 *
 *	( )		shumai_begin, shumai_end
 *	+NAME -NAME	begin and end a region
 *	N, NxM		report N operations, once or M times
 *	.		one unit of work: a floating-point addition
 *	_		sleep for 20 ms
 *	{ }		run the words between them in a thread, and wait for it
 *	[ ]		the same in a forked process
 */
#include <pthread.h>
#include <shumai.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile double sum;

static void report(const char *word)
{
	char *rest;
	unsigned long count = strtoul(word, &rest, 10);
	for (long times = *rest ? strtol(rest + 1, NULL, 10) : 1; times > 0; times--)
		shumai_add_ops(count);
}

static char **run_in_process(char **words);

/* Returns the word that ends the script: a closing bracket, or the NULL after the last. */
static void *run(void *script) // NOLINT(misc-no-recursion)
{
	char **word = script;
	for (pthread_t thread; *word && **word != '}' && **word != ']'; word++) {
		if (**word == '(')
			shumai_begin();
		else if (**word == ')')
			shumai_end();
		else if (**word == '+')
			shumai_region_begin(*word + 1);
		else if (**word == '-')
			shumai_region_end(*word + 1);
		else if (**word == '.')
			sum += 1;
		else if (**word == '_')
			usleep(20000);
		else if (**word == '[')
			word = run_in_process(word + 1);
		else if (**word != '{')
			report(*word);
		else if (pthread_create(&thread, NULL, run, word + 1) ||
			 pthread_join(thread, (void **)&word))
			abort();
	}
	return word;
}

static char **run_in_process(char **words) // NOLINT(misc-no-recursion)
{
	if (fork() == 0) {
		run(words);
		exit(0);
	}
	wait(NULL);
	while (**words != ']')
		words++;
	return words;
}

int main(int argc, char **argv)
{
	return argc < 2 || *(char **)run(argv + 1);
}
