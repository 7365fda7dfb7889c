/* embeds_python LIBRARY SCRIPT: loads Python, as a program with plug-ins does, and runs the text.
 */
#include <dlfcn.h>

int main(int argc, char **argv)
{
	void *python = argc == 3 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : 0;
	if (!python)
		return 2;
	void (*initialize)(void) = dlsym(python, "Py_Initialize");
	int (*run)(const char *) = dlsym(python, "PyRun_SimpleString");
	int (*finalize)(void) = dlsym(python, "Py_FinalizeEx");
	initialize();
	return run(argv[2]) != 0 || finalize() != 0;
}
