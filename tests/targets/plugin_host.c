/*
 * For each argument LIBRARY: loads it, runs its `plugin`, prints where that was and unloads it.
 * With LIBRARY=OTHER, it first writes OTHER's bytes into the file LIBRARY.
 */
#include <dlfcn.h>
#include <string.h>

#include "work.h"

static void overwrite(const char *path, const char *source)
{
	FILE *from = fopen(source, "r"), *to = fopen(path, "w");
	REQUIRE(from && to);
	for (int byte; (byte = getc(from)) != EOF;)
		putc(byte, to);
	fclose(from);
	fclose(to);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		char *other = strchr(argv[i], '=');
		if (other) {
			*other++ = '\0';
			overwrite(argv[i], other);
		}
		void *library = dlopen(argv[i], RTLD_NOW);
		REQUIRE(library);
		void (*plugin)(double) = dlsym(library, "plugin");
		plugin(0.15);
		dlclose(library);
		fprintf(stderr, "%p\n", (void *)plugin);
	}
	return 0;
}
