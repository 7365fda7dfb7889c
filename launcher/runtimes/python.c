/* CPython. From 3.12 on, it can call each function through a trampoline that its perf map names. */
#include "runtimes/runtimes.h"

/* "py::Class.method:/path/script.py" */
static bool read_name(const char *text, struct jit_name *name)
{
	const char *colon = g_str_has_prefix(text, "py::") ? strchr(text += 4, ':') : NULL;
	if (!colon)
		return false;
	g_autofree char *function = g_strndup(text, colon - text);
	*name = (struct jit_name){ script_function_name(function, colon + 1, "__"),
				   g_strdup(colon + 1) };
	return true;
}

const struct runtime python_runtime = {
	.modules = PATTERNS("python*", "libpython*"),
	.read_name = read_name,
	.dispatch = PATTERNS("_PyEval_Eval*", "_PyEval_Vector*", "PyEval_EvalCode*", "_TAIL_CALL_*",
			     "py_trampoline_evaluator", "PyObject_Call*", "_PyObject_Call*",
			     "PyObject_Vectorcall*", "_PyObject_Vectorcall*", "_PyObject_FastCall*",
			     "_PyObject_MakeTpCall", "_PyFunction_Vectorcall", "PyVectorcall_Call",
			     "_PyVectorcall_Call", "method_vectorcall*", "cfunction_call",
			     "cfunction_vectorcall*", "_Py_VectorCall*", "__Pyx_CyFunction_*call*",
			     "__Pyx_CyFunction_Call*"),
	.hides_own_callers = true,
	.unnamed = PATTERNS("_PyEval_EvalFrameDefault"),
	.advice = "Python's functions have no names: use Python 3.12.3 or later. For an attach, "
		  "start it with -X perf",
	.cost = "naming Python's functions slows each call",
	.sources = PATTERNS("*.py", "<*>"),
	/* Python's other locks are semaphores, so a stripped interpreter's GIL is known too. */
	.locks = RUNTIME_LOCKS({ "the GIL", PATTERNS("take_gil*"),
				 .callees = PATTERNS("*pthread_cond_timedwait*") }),
};
