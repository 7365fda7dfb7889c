/* Opens each library in turn, calls its marked_work, and closes it again. */
#include <dlfcn.h>

#include "work.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *library = dlopen(argv[i], i % 2 ? RTLD_LAZY : RTLD_NOW);
		REQUIRE(library);
		int (*work)(void) = (int (*)(void))dlsym(library, "marked_work");
		REQUIRE(work && work() == 0);
		dlclose(library);
	}
	return 0;
}
