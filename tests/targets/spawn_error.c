/* Prints what posix_spawn says to a file. Its version from before glibc 2.15 would try a shell. */
#include <link.h>
#include <spawn.h>
#include <stdio.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	pid_t child;
	/* The reference gives the program its own copy of the loader's list head. */
	if (argc < 2 || !_r_debug.r_version)
		return 1;
	printf("error=%d\n", posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ));
	return 0;
}
