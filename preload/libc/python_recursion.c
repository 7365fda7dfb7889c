#include "preload/libc/python_recursion.h"

#include <string.h>

#include "preload/libc/loader.h"

enum {
	DEEPEST_NAMED = 1500,
	METH_O = 8,
};

/* The part of Python's public C API that is used here. Its objects stay opaque. */
struct method {
	const char *name;
	void *(*call)(void *self, void *argument);
	int flags;
	const char *doc;
};
const char *Py_GetVersion(void);
int PySys_AddAuditHook(int (*hook)(const char *event, void *arguments, void *data), void *data);
void *PySys_GetObject(const char *name);
int PySys_SetObject(const char *name, void *value);
void *PyCMethod_New(struct method *method, void *self, void *module, void *class);
void *PyObject_CallNoArgs(void *callable);
void *PyObject_CallOneArg(void *callable, void *argument);
int Py_GetRecursionLimit(void);
void Py_DecRef(void *object);
void PyErr_Clear(void);

#define PYTHON(name) ((__typeof__(&(name)))loader_function(#name))

bool python_reaches_default_depth(void)
{
	const char *version = PYTHON(Py_GetVersion)();
	return strncmp(version, "3.12.", 5) != 0 || version[5] > '2' ||
	       (version[6] >= '0' && version[6] <= '9');
}

static void *set_limit(void *original, void *limit)
{
	void *result = PYTHON(PyObject_CallOneArg)(original, limit);
	void *deactivate = PYTHON(PySys_GetObject)("deactivate_stack_trampoline");
	if (result && deactivate && PYTHON(Py_GetRecursionLimit)() > DEEPEST_NAMED) {
		PYTHON(Py_DecRef)(PYTHON(PyObject_CallNoArgs)(deactivate));
		PYTHON(PyErr_Clear)();
	}
	return result;
}

/* Python raises a "cpython.run_" event, with the GIL held, just before the program's own code. */
static int on_audit_event(const char *event, void *arguments, void *data)
{
	static struct method method = { "setrecursionlimit", set_limit, METH_O };
	static bool is_wrapped;
	(void)arguments, (void)data;
	if (is_wrapped || strncmp(event, "cpython.run_", strlen("cpython.run_")) != 0)
		return 0;
	is_wrapped = true;
	void *original = PYTHON(PySys_GetObject)(method.name);
	void *wrapper = original ? PYTHON(PyCMethod_New)(&method, original, NULL, NULL) : NULL;
	if (!wrapper || PYTHON(PySys_SetObject)(method.name, wrapper) != 0)
		PYTHON(PyErr_Clear)();
	PYTHON(Py_DecRef)(wrapper);
	return 0;
}

void python_guard_recursion(void)
{
	PYTHON(PySys_AddAuditHook)(on_audit_event, NULL);
}
