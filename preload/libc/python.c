/*
 * Makes Python 3.12.3 and later name its functions, by sys.activate_stack_trampoline. That also
 * serves a Python that is embedded or ignores its environment.
 *
 * With the trampoline, every call from Python to Python takes C stack, which it otherwise does not.
 * So a frame evaluator (PEP 523) stands before Python's, and lets the deepest calls pass it by.
 */
#include <dirent.h>
#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "preload/core/threads.h"
#include "preload/libc/interpose.h"
#include "preload/libc/runtimes.h"

enum {
	/* Calls have names in a quarter of a thread's stack, and in this much: about 1,000 calls.
	 */
	MOST_NAMED_BYTES = 512 << 10,
	METH_VARARGS = 1,
};

typedef void *(*evaluator)(void *thread_state, void *frame, int throws);

/* A PyMethodDef. Python's objects stay opaque. */
struct method {
	const char *name;
	void *(*call)(void *self, void *arguments);
	int flags;
	const char *doc;
};

// clang-format off
#define PYTHON_API(ROW) \
	ROW(void *, PyInterpreterState_Main, void) \
	ROW(const char *, Py_GetVersion, void) \
	ROW(int, Py_IsInitialized, void) \
	ROW(int, Py_AddPendingCall, int (*call)(void *), void *argument) \
	ROW(void *, Py_BuildValue, const char *format, ...) \
	ROW(int, PyArg_ParseTuple, void *arguments, const char *format, ...) \
	ROW(void, Py_DecRef, void *object) \
	ROW(void, PyErr_Clear, void) \
	ROW(void *, PySys_GetObject, const char *name) \
	ROW(int, PySys_SetObject, const char *name, void *value) \
	ROW(void *, PyImport_ImportModule, const char *name) \
	ROW(void *, PyObject_GetAttrString, void *object, const char *name) \
	ROW(void *, PyObject_Call, void *callable, void *arguments, void *keywords) \
	ROW(void *, PyObject_CallFunction, void *callable, const char *format, ...) \
	ROW(void *, PyCMethod_New, struct method *method, void *self, void *module, void *class) \
	ROW(void, PyUnstable_PerfMapState_Fini, void) \
	ROW(void *, _PyEval_EvalFrameDefault, void *thread_state, void *frame, int throws) \
	ROW(evaluator, _PyInterpreterState_GetEvalFrameFunc, void *interpreter) \
	ROW(void, _PyInterpreterState_SetEvalFrameFunc, void *interpreter, evaluator evaluate)
// clang-format on

#define MEMBER(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
static struct {
	PYTHON_API(MEMBER)
} python;

static evaluator trampoline; /* Python's own; NULL unless it is active because we asked */
static bool is_activating;
static struct {
	uintptr_t start, end;
} module;

static bool is_in_python(uintptr_t address)
{
	return address >= module.start && address < module.end;
}

bool python_names_functions(void)
{
	return trampoline || is_activating;
}

void python_forget_error(void)
{
	python.PyErr_Clear();
}

static __attribute__((noinline, noreturn)) void exit_without_unwinding(void *result)
{
	__asm__ volatile(ARCH_END_OF_STACK);
	NEXT(pthread_exit)(result);
	__builtin_unreachable();
}

/*
 * Python ends a daemon thread that wakes during the shutdown. Before 3.13.12 and 3.14.3 it has
 * unmapped the trampolines by then, and the unwinder would crash as it reads the one on the stack.
 */
EXPORTED void pthread_exit(void *retval)
{
	if (trampoline && is_in_python((uintptr_t)__builtin_return_address(0)) &&
	    !python.Py_IsInitialized())
		exit_without_unwinding(retval);
	NEXT(pthread_exit)(retval);
	__builtin_unreachable();
}

/* False if the program has put an evaluator of its own in the place of `old`. */
static bool replace_evaluator(evaluator old, evaluator new)
{
	void *interpreter = python.PyInterpreterState_Main();
	if (python._PyInterpreterState_GetEvalFrameFunc(interpreter) != old)
		return false;
	python._PyInterpreterState_SetEvalFrameFunc(interpreter, new);
	return true;
}

static void find_named_stack(struct thread *thread)
{
	int saved_errno = errno;
	pthread_attr_t attributes;
	void *bottom = NULL;
	size_t size = 0;
	if (NEXT(pthread_getattr_np)(pthread_self(), &attributes) == 0) {
		NEXT(pthread_attr_getstack)(&attributes, &bottom, &size);
		NEXT(pthread_attr_destroy)(&attributes);
	}
	thread->python_stack.end = (uintptr_t)bottom + size - 1;
	thread->python_stack.size = size / 4 < MOST_NAMED_BYTES ? size / 4 : MOST_NAMED_BYTES;
	errno = saved_errno;
}

static bool has_stack_to_spare(struct thread *thread)
{
	return thread && thread->python_stack.end - (uintptr_t)__builtin_frame_address(0) <
				 thread->python_stack.size;
}

static void *evaluate(void *thread_state, void *frame, int throws);

/* Python calls its functions without C stack only while the whole interpreter has no evaluator. */
__attribute__((noinline)) static void *evaluate_slowly(void *thread_state, void *frame, int throws)
{
	struct thread *thread = thread_self();
	if (thread && !thread->python_stack.end)
		find_named_stack(thread);
	if (trampoline && has_stack_to_spare(thread))
		return trampoline(thread_state, frame, throws);
	bool replaced = replace_evaluator(evaluate, python._PyEval_EvalFrameDefault);
	void *result = python._PyEval_EvalFrameDefault(thread_state, frame, throws);
	if (replaced && trampoline)
		replace_evaluator(python._PyEval_EvalFrameDefault, evaluate);
	return result;
}

/* Ends in a jump, so that it is in no stack. */
static void *evaluate(void *thread_state, void *frame, int throws)
{
	evaluator next = trampoline;
	return (next && has_stack_to_spare(thread_self()) ? next : evaluate_slowly)(thread_state,
										    frame, throws);
}

/* For the result of a call. False if that failed. */
static bool discard(void *result)
{
	if (!result)
		python.PyErr_Clear();
	python.Py_DecRef(result);
	return result;
}

/* Python restarts the trampoline in a forked child only if it finds its own evaluator in place. */
static void *before_fork(void *self, void *arguments)
{
	(void)self, (void)arguments;
	if (trampoline)
		replace_evaluator(evaluate, trampoline);
	return python.Py_BuildValue("");
}

static void *after_fork(void *self, void *arguments)
{
	(void)self, (void)arguments;
	if (trampoline)
		replace_evaluator(trampoline, evaluate);
	return python.Py_BuildValue("");
}

static void *after_fork_in_child(void *self, void *arguments)
{
	if (trampoline)
		runtimes_claim_map(true);
	return after_fork(self, arguments);
}

static void *new_function(struct method *method, void *self)
{
	return python.PyCMethod_New(method, self, NULL, NULL);
}

static void watch_forks(void)
{
	static struct method hooks[] = { { "before", before_fork, METH_VARARGS },
					 { "after_in_parent", after_fork, METH_VARARGS },
					 { "after_in_child", after_fork_in_child, METH_VARARGS } };
	void *posix = python.PyImport_ImportModule("posix");
	void *add = posix ? python.PyObject_GetAttrString(posix, "register_at_fork") : NULL;
	void *none = python.Py_BuildValue("()");
	for (size_t i = 0; add && none && i < sizeof hooks / sizeof *hooks; i++) {
		void *keywords =
			python.Py_BuildValue("{sN}", hooks[i].name, new_function(&hooks[i], NULL));
		discard(keywords ? python.PyObject_Call(add, none, keywords) : NULL);
		discard(keywords);
	}
	discard(none);
	discard(add);
	discard(posix);
}

/*
 * A program that activates the trampoline itself takes ours over, with its map. Some releases of
 * Python crash at their exit if it is activated anew.
 */
static void *hand_over(void *original, void *arguments)
{
	const char *back_end;
	if (!trampoline)
		return python.PyObject_Call(original, arguments, NULL);
	if (!python.PyArg_ParseTuple(arguments, "s:activate_stack_trampoline", &back_end))
		return NULL;
	replace_evaluator(evaluate, trampoline);
	trampoline = NULL;
	python.PyUnstable_PerfMapState_Fini();
	runtimes_claim_map(false);
	return strcmp(back_end, "perf") == 0 ? python.Py_BuildValue("")
					     : python.PyObject_Call(original, arguments, NULL);
}

/* Until then, the program has nothing to deactivate. */
static void *deactivate(void *original, void *arguments)
{
	return trampoline ? python.Py_BuildValue("")
			  : python.PyObject_Call(original, arguments, NULL);
}

static void watch_switches(void)
{
	static struct method switches[] = {
		{ "activate_stack_trampoline", hand_over, METH_VARARGS },
		{ "deactivate_stack_trampoline", deactivate, METH_VARARGS },
	};
	for (size_t i = 0; i < sizeof switches / sizeof *switches; i++) {
		void *wrapper =
			new_function(&switches[i], python.PySys_GetObject(switches[i].name));
		if (wrapper && python.PySys_SetObject(switches[i].name, wrapper) != 0)
			python.PyErr_Clear();
		discard(wrapper);
	}
}

/* Whether this is a release of `series`, such as "3.12.", with a last number in that range. */
static bool is_release(const char *series, uint64_t first, uint64_t last)
{
	const char *version = python.Py_GetVersion();
	if (strncmp(version, series, strlen(series)) != 0)
		return false;
	version += strlen(series);
	uint64_t number = text_next_number(&version);
	return number >= first && number <= last;
}

/* For dl_iterate_phdr: keeps the bounds of each module, and stops at Python's. */
static int find_module(struct dl_phdr_info *info, size_t size, void *unused)
{
	(void)size, (void)unused;
	module.start = UINTPTR_MAX;
	module.end = 0;
	for (int i = 0; i < info->dlpi_phnum; i++) {
		const Elf64_Phdr *segment = &info->dlpi_phdr[i];
		uintptr_t start = info->dlpi_addr + segment->p_vaddr,
			  end = start + segment->p_memsz;
		if (segment->p_type == PT_LOAD && start < module.start)
			module.start = start;
		if (segment->p_type == PT_LOAD && end > module.end)
			module.end = end;
	}
	return is_in_python((uintptr_t)python.Py_GetVersion);
}

/* A pending call. It waits until Python has applied the user's settings, which win. */
static int activate(void *unused)
{
	if (!python.Py_IsInitialized()) {
		python.Py_AddPendingCall(activate, unused);
		return 0;
	}
	void *interpreter = python.PyInterpreterState_Main();
	void *start = python.PySys_GetObject("activate_stack_trampoline");
	if (python._PyInterpreterState_GetEvalFrameFunc(interpreter) !=
		    python._PyEval_EvalFrameDefault ||
	    !start)
		return 0;
	is_activating = true;
	bool is_active = discard(python.PyObject_CallFunction(start, "s", "perf"));
	is_activating = false;
	if (!is_active)
		return 0;
	dl_iterate_phdr(find_module, NULL);
	trampoline = python._PyInterpreterState_GetEvalFrameFunc(interpreter);
	replace_evaluator(trampoline, evaluate);
	/* These free trampolines that are still in use, if they restart them in a child. */
	if (!is_release("3.13.", 12, 13) && !is_release("3.14.", 3, 5))
		watch_forks();
	watch_switches();
	runtimes_claim_map(true);
	return 0;
}

#define LOOK_UP(result, name, ...) &&(python.name = loader_function(#name))

/*
 * The first releases of 3.12 allow so few nested C calls that names would halve any recursion.
 * Without the GIL, two threads may make their trampolines in the same place.
 */
static bool can_name_functions(void)
{
	return (true PYTHON_API(LOOK_UP)) && !is_release("3.12.", 0, 2) &&
	       !strstr(python.Py_GetVersion(), "free-threading");
}

static void ask_python(void)
{
	static bool was_asked;
	void *(*main_interpreter)(void) = loader_function("PyInterpreterState_Main");
	if (!main_interpreter || !main_interpreter() || !is_first_call(&was_asked))
		return;
	/* The trampoline would keep Python's JIT from compiling calls. */
	if (!getenv("PYTHONPERFSUPPORT") && !getenv("PYTHON_JIT") && runtimes_can_write_map() &&
	    can_name_functions())
		python.Py_AddPendingCall(activate, NULL);
}

/* Python lists the folders of its library as it starts, once it has an interpreter. */
EXPORTED DIR *opendir(const char *name)
{
	DIR *folder = NEXT(opendir)(name);
	if (folder && runtimes_are_wanted() && strstr(name, "/python3"))
		ask_python();
	return folder;
}
