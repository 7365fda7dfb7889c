/* Loads each library in turn, calls its `allocate_many`, and unloads it. */
#include <dlfcn.h>

#include "work.h"

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		void *plugin = dlopen(argv[i], RTLD_NOW);
		REQUIRE(plugin);
		((void (*)(void))dlsym(plugin, "allocate_many"))();
		REQUIRE(dlclose(plugin) == 0);
	}
	return 0;
}
