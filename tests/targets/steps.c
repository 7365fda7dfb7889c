/* steps N: does N thousand steps of work, and no more. */
#include "work.h"

int main(int argc, char **argv)
{
	REQUIRE(argc == 2);
	spin_steps(1000 * strtoull(argv[1], NULL, 10));
	return 0;
}
