/* embeds_python LIBRARY SCRIPT: loads Python, as a program with plug-ins does, and runs the text.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

/* With -fexceptions, pthread_exit runs this as it would a destructor. */
static void succeed(const int *unused)
{
	(void)unused;
	_exit(0);
}

static void *leave(void *unused)
{
	__attribute__((cleanup(succeed))) int guard = 0;
	pthread_exit(unused);
}

int main(int argc, char **argv)
{
	void *python = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : 0;
	if (!python)
		return 2;
	void (*initialize)(void) = dlsym(python, "Py_Initialize");
	int (*run)(const char *) = dlsym(python, "PyRun_SimpleString");
	int (*finalize)(void) = dlsym(python, "Py_FinalizeEx");
	initialize();
	pthread_t thread;
	if (run(argv[2]) != 0 || finalize() != 0 || pthread_create(&thread, NULL, leave, NULL) != 0)
		return 1;
	pthread_join(thread, NULL);
	return 3;
}
