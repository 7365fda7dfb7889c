/*
 * Built as a program, it links no libpthread, loads the library that it is given, and calls that.
 * Built with -DLIBRARY, it is that library, and starts a thread. So does an interpreter's module.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#ifdef LIBRARY
static void *greet(void *unused)
{
	puts("from a thread");
	return unused;
}

int start_thread(void)
{
	pthread_t thread;
	return pthread_create(&thread, NULL, greet, NULL) || pthread_join(thread, NULL);
}
#else
int main(int argc, char **argv)
{
	void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
	int (*start_thread)(void) = library ? dlsym(library, "start_thread") : NULL;
	return !start_thread || start_thread() || dlclose(library);
}
#endif
