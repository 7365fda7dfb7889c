/* Names its thread after its argument, and works under a function that a test may rename. */
#include "work.h"

#include <sys/prctl.h>

CALLER(to_rename, spin)

int main(int argc, char **argv)
{
	REQUIRE(argc == 2 && prctl(PR_SET_NAME, argv[1]) == 0);
	to_rename(0.2);
	return 0;
}
